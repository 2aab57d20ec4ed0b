// The ways to write, and to miswrite, a file in systemd's syntax.
import type { Random } from './random.ts';
import { textOf } from './tree.ts';

export type Assignment = [section: string, key: string, value: string];

function header(random: Random, section: string): string {
  const ignored = [`[${section.toLowerCase()}]`, `[ ${section} ]`, `#[${section}]`, '[X-Other]'];
  const malformed = [`[${section}] # note`, `[${section}`, `[${section}"]`];
  return random.rarely(0.015, malformed, random.rarely(0.06, [...ignored, `  [${section}] `], `[${section}]`));
}

function assignment(random: Random, key: string, value: string): string {
  const broken = (joint: string): string => `${key}=${value.includes(' ') ? value.replace(' ', joint) : joint + value}`;
  const unusual = [
    ...[`  ${key} = ${value}  `, `\t${key}=\t${value}`, `${key.toLowerCase()}=${value}`],
    ...[`#${key}=${value}`, ` ; ${key}=${value}`, `# note \\\n${key}=${value}`, `no assignment\n${key}=${value}`],
    ...[broken('\\\n'), broken(' \\\n# note\n  '), `${key}=${value}\\\n`, `X-Note=a \\\n${key}=${value}`],
    ...[`X-Note=a \\\\\n${key}=${value}`, `X-Note=a \\ \n${key}=${value}`],
  ];
  return random.rarely(0.3, unusual, `${key}=${value}`);
}

/** `lead` is written as it is. */
export function unitText(random: Random, assignments: Assignment[], lead: string[] = []): string {
  const lines = assignments.flatMap(([section, key, value], index) => [
    ...(section === assignments[index - 1]?.[0] ? [] : [header(random, section)]),
    assignment(random, key, value),
  ]);
  return random.rarely(0.04, ['\uFEFF'], '') + textOf(random, [...lead, ...lines]);
}
