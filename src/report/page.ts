// What every part of the text report is made with.
import type picocolors from 'picocolors';
import wrapAnsi from 'wrap-ansi';
import { redactLines } from './secrets.ts';

export type Colors = ReturnType<typeof picocolors.createColors>;

/** The stream that is written to, or the part of its width that an indent has left. */
export interface Page {
  colors: Colors;
  width: number;
  verbose: boolean;
}

const HOSTS_NAMED = 5;

/** Text from a node must not be able to move the cursor or recolour the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

export function safe(text: string): string {
  return printable(redactLines(text));
}

export function indent(lines: string[]): string[] {
  return lines.flatMap((line) => line.split('\n')).map((line) => `  ${line}`);
}

/** Indents what `render` makes of the narrower page. */
export function inset(page: Page, render: (inner: Page) => string[]): string[] {
  return indent(render({ ...page, width: page.width - 2 }));
}

/** Breaks at spaces only, so that a path can be copied. */
export function prose({ width }: Page, text: string): string[] {
  return (Number.isFinite(width) ? wrapAnsi(safe(text), width) : safe(text)).split('\n');
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

export function hostNames({ colors, verbose }: Page, names: string[]): string {
  const shown = verbose || names.length <= HOSTS_NAMED + 1 ? names : names.slice(0, HOSTS_NAMED);
  return (
    colors.bold(shown.join(', ')) + (shown.length < names.length ? ` and ${names.length - shown.length} more` : '')
  );
}

/** The first of each kind, with the names of all the hosts that have one like it. */
export function alike<T>(
  items: { host: string; item: T }[],
  kindOf: (item: T) => unknown,
): { hosts: string[]; item: T }[] {
  const groups = new Map<string, { hosts: string[]; item: T }>();
  for (const { host, item } of items) {
    const kind = JSON.stringify(kindOf(item));
    const group = groups.get(kind) ?? { hosts: [], item };
    groups.set(kind, group);
    group.hosts.push(host);
  }
  return [...groups.values()];
}
