// What every part of the text report is made with.
import type picocolors from 'picocolors';
import wrapAnsi from 'wrap-ansi';
import { safe } from './words.ts';

export type Colors = ReturnType<typeof picocolors.createColors>;

/** The stream that is written to, or the part of its width that an indent has left. */
export interface Page {
  colors: Colors;
  width: number;
  verbose: boolean;
}

const HOSTS_NAMED = 5;

export function indent(lines: string[]): string[] {
  return lines.flatMap((line) => line.split('\n')).map((line) => `  ${line}`);
}

/** Indents what `render` makes of the narrower page. */
export function inset(page: Page, render: (inner: Page) => string[]): string[] {
  return indent(render({ ...page, width: page.width - 2 }));
}

/** Breaks at spaces only, so that a path can be copied. */
export function wrapped(text: string, width: number): string[] {
  return (Number.isFinite(width) ? wrapAnsi(text, width) : text).split('\n');
}

/** The lines after the first are indented. */
export function hanging({ width }: Page, text: string): string[] {
  const [first = '', ...rest] = wrapped(text, width - 2);
  return [first, ...indent(rest)];
}

export function prose({ width }: Page, text: string): string[] {
  return wrapped(safe(text), width);
}

/** `NAMES  TITLE`. On a terminal, a long list of hosts that need no attention is cut short. */
export function heading(
  { colors, verbose, width }: Page,
  names: string[],
  title: string,
  needAttention = true,
): string[] {
  const cut = !needAttention && !verbose && Number.isFinite(width) && names.length > HOSTS_NAMED + 1;
  const shown = cut
    ? `${names.slice(0, HOSTS_NAMED).join(', ')} and ${names.length - HOSTS_NAMED} more`
    : names.join(', ');
  const ofNames = wrapped(colors.bold(shown), width);
  const whole = wrapped(`${colors.bold(shown)}  ${title}`, width);
  // A title that does not fit beside the last name gets a line of its own.
  return whole.length === ofNames.length ? whole : [...ofNames, ...wrapped(title, width)];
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
