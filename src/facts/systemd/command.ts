// The command line that a unit would start, with the file and line behind every argument.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { parseEnvironmentFile } from '../../formats/environment-file.ts';
import { splitWords, unescapeSpecifiers } from '../../formats/unit-words.ts';
import { type Problem, Refusal, type Source } from '../../model/finding.ts';
import type { FileTree } from '../file-tree.ts';
import type { Unit } from './unit.ts';

export interface Variable {
  value: string;
  source: Source;
  inEnvironmentFile: boolean;
}

export interface Argument {
  text: string;
  source: Source;
  /** Which word of `ExecStart=` gave it. */
  word: number;
  /** Set where that word is a `$VARIABLE`, of whose value this is word number `index`. */
  variable?: { name: string; index: number; inEnvironmentFile: boolean };
}

export interface Command {
  program: string;
  arguments: Argument[];
  /** `ExecStart=` as written, word by word. */
  words: string[];
  source: Source;
  environment: Map<string, Variable>;
  problems: Problem[];
}

function resolveEnvironment(files: FileTree, unit: Unit, problems: Problem[]): Map<string, Variable> {
  const environment = new Map<string, Variable>();
  for (const { value, source } of unit.values.get('Service.Environment') ?? []) {
    for (const { text } of splitWords(value, 'unit')) {
      const [, name, content = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(unescapeSpecifiers(text)) ?? [];
      if (name) environment.set(name, { value: content, source, inEnvironmentFile: false });
    }
  }
  // Files beat Environment= whatever the order of the lines, and `systemctl show` does not tell.
  for (const { value, source } of unit.values.get('Service.EnvironmentFile') ?? []) {
    const pattern = unescapeSpecifiers(value.replace(/^-/, ''));
    if (!pattern.startsWith('/')) continue;
    const found = (/[*?[]/.test(pattern) ? files.glob(pattern) : [pattern]).filter((f) => files.read(f) !== undefined);
    if (found.length === 0 && !value.startsWith('-')) {
      const remedy = 'Create the file, or put a - before its path.';
      problems.push({ message: `the environment file ${pattern} does not exist`, remedy, source });
    }
    for (const file of found) {
      for (const { name, value: content, line } of parseEnvironmentFile(files.read(file) ?? '')) {
        environment.set(name, { value: content, source: { file, line }, inEnvironmentFile: true });
      }
    }
  }
  return environment;
}

function expand(text: string, word: number, source: Source, environment: Map<string, Variable>): Argument[] {
  const name = /^\$([A-Za-z_]\w*)$/.exec(text)?.[1];
  if (name === undefined) {
    const substitute = (_: string, inner?: string): string => (inner ? (environment.get(inner)?.value ?? '') : '$');
    return [{ text: text.replace(/\$\$|\$\{(\w+)\}/g, substitute), source, word }];
  }
  const variable = environment.get(name);
  if (!variable) return [];
  return splitWords(variable.value, 'variable').map((part, index) => ({
    text: part.text,
    source: variable.source,
    word,
    variable: { name, index, inEnvironmentFile: variable.inEnvironmentFile },
  }));
}

/** Undefined for a unit with no `ExecStart=`. */
export function resolveCommand(files: FileTree, unit: Unit): Command | undefined {
  const problems: Problem[] = [];
  const environment = resolveEnvironment(files, unit, problems);
  const starts = unit.values.get('Service.ExecStart') ?? [];
  const start = starts.at(-1);
  if (!start) return undefined;
  const { value, source } = start;
  if (starts.length > 1) {
    const remedy = 'Put an empty ExecStart= before it.';
    problems.push({ message: 'systemd refuses a service with a second ExecStart=', remedy, source });
  }
  const words = splitWords(value, 'unit');
  const [, prefixes = '', program = ''] = /^([-@:+!]*)(.*)$/s.exec(words[0]?.text ?? '') ?? [];
  const firstArgument = prefixes.includes('@') ? 2 : 1;
  const commandArguments = words.flatMap(({ text }, word) => {
    if (word < firstArgument) return [];
    const literal = unescapeSpecifiers(text);
    return prefixes.includes(':') ? [{ text: literal, source, word }] : expand(literal, word, source, environment);
  });
  const written = words.map((word) => value.slice(word.start, word.end));
  return { program, arguments: commandArguments, words: written, source, environment, problems };
}

/** Changes with the parts of a command line that live in unit files. Environment files are read afresh at each start. */
export function commandDigest({ words, arguments: all }: Command): string {
  const inUnit = all.filter(({ variable }) => variable && !variable.inEnvironmentFile).map(({ text }) => text);
  return createHash('sha256')
    .update(JSON.stringify([words, inUnit]))
    .digest('hex')
    .slice(0, 12);
}

/** Refuses a wrapper: its arguments are not the kubelet's, and it must never be run to ask for a version. */
export function daemonCommand(files: FileTree, unit: Unit, daemon: string): Command {
  const command = resolveCommand(files, unit);
  if (command && posix.basename(command.program) === daemon) return command;
  throw new Refusal('unsupported-node', {
    message: `${daemon}.service starts ${command?.program ?? 'nothing'}, so there is no telling what ${daemon} runs with.`,
    remedy: `Make ExecStart= run the ${daemon} binary itself.`,
    source: command?.source,
  });
}
