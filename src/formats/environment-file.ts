// systemd's EnvironmentFile=. It looks like shell and is not: no `export`, no expansion, no trailing comments.
import type { FlagEdit } from '../model/state.ts';
import { lineAt, splice } from './text.ts';
import { splitWords, type Word } from './unit-words.ts';

export interface Assignment {
  name: string;
  value: string;
  line: number;
  /** The source text of the value, quotes included. */
  start: number;
  end: number;
  /** The source range of each character of `value`. */
  origins: [number, number][];
}

const VALUE = /(?:[ \t]*(?:'[^']*'?|"(?:\\.|[^"\\])*"?))*(?:\\.|[^\r\n\\])*/sy;

export function parseEnvironmentFile(text: string): Assignment[] {
  const assignments: Assignment[] = [];
  const head = /\s*(?:[#;][^\r\n]*|([^=\r\n]*)=|[^\r\n]+)/y;
  let [line, counted] = [1, 0];
  for (let match = head.exec(text); match; match = head.exec(text)) {
    const name = match[1]?.trim();
    if (name === undefined) continue;
    const start = head.lastIndex;
    VALUE.lastIndex = start;
    const end = start + (VALUE.exec(text)?.[0].length ?? 0);
    head.lastIndex = end;
    if (!/^[A-Za-z_]\w*$/.test(name)) continue;
    line += lineAt(text.slice(counted, start), Infinity) - 1;
    counted = start;
    assignments.push({ name, line, start, end, ...decode(text, start, end) });
  }
  return assignments;
}

function decode(text: string, start: number, end: number): Pick<Assignment, 'value' | 'origins'> {
  const characters: string[] = [];
  const origins: [number, number][] = [];
  // A quote opens only before any bare text; after that it is an ordinary character.
  let mode = 'before';
  let kept = 0;
  for (let at = start; at < end; at++) {
    const from = at;
    let character = text.charAt(at);
    if (mode === 'before' && /[ \t]/.test(character)) continue;
    if (character === mode || (mode === 'before' && /["']/.test(character))) {
      mode = character === mode ? 'before' : character;
      continue;
    }
    if (mode === 'before') mode = 'bare';
    const escapes = character === '\\' && (mode === 'bare' || (mode === '"' && /["\\`$\n]/.test(text.charAt(at + 1))));
    if (escapes) character = text.charAt(++at);
    // Even a backslash that only joins two lines keeps the spaces before it.
    if (escapes) kept = characters.length;
    if (escapes && /[\r\n]/.test(character)) continue;
    characters.push(character);
    origins.push([from, at + 1]);
    if (escapes || mode !== 'bare' || !/[ \t]/.test(character)) kept = characters.length;
  }
  return { value: characters.slice(0, kept).join(''), origins: origins.slice(0, kept) };
}

function assignmentOf(text: string, variable: string): Assignment | undefined {
  return parseEnvironmentFile(text).findLast(({ name }) => name === variable);
}

/** Takes the words at `indexes` out of a variable, each with the space beside it, and keeps the quoting. */
export function removeWords(
  text: string,
  variable: string,
  indexes: number[],
): { text: string; edit: Omit<FlagEdit, 'file'> } {
  const assignment = assignmentOf(text, variable);
  if (!assignment) throw new Error(`${variable} is not assigned`);
  const { value, origins, start, end } = assignment;
  const words = splitWords(value, 'variable');
  const firstKept = words.findIndex((_, index) => !indexes.includes(index));
  let edited = text;
  for (const [index, word] of [...words.entries()].reverse()) {
    if (!indexes.includes(index)) continue;
    const leading = firstKept === -1 || index < firstKept;
    const from = leading ? word.start : (words[index - 1]?.end ?? word.start);
    const to = leading ? (words[index + 1]?.start ?? word.end) : word.end;
    for (const [first, last] of origins.slice(from, to).reverse()) edited = splice(edited, first, last);
  }
  const removed = words.filter((_, index) => indexes.includes(index));
  return {
    text: edited,
    edit: {
      format: 'environment',
      variable,
      before: text.slice(start, end),
      after: edited.slice(start, end - (text.length - edited.length)),
      words: removed.map((word) => value.slice(word.start, word.end)),
    },
  };
}

/** Puts removed flags back. Where the variable has changed since, they go first, so that newer flags still win. */
export function restoreWords(text: string, edit: FlagEdit): string {
  const assignment = assignmentOf(text, edit.variable);
  if (!assignment) return text;
  const { value, start, end } = assignment;
  if (text.slice(start, end) === edit.after) return splice(text, start, end, edit.before);
  const nameOf = (word: Word): string | undefined => word.text.match(/^--?[a-z][^=]*/)?.[0];
  const present = new Set(splitWords(value, 'variable').map(nameOf));
  let missing = false;
  const words = edit.words.filter((source) => {
    const name = splitWords(source, 'variable').map(nameOf)[0];
    // A word that is no flag is the value of the flag before it.
    if (name !== undefined) missing = !present.has(name);
    return missing;
  });
  if (words.length === 0) return text;
  const restored = [...words, value].join(' ').trim();
  return splice(text, start, end, `"${restored.replace(/["\\`$]/g, '\\$&')}"`);
}

/** What a file sets, for telling whether two texts mean the same. */
export function environmentMeaning(text: string): string[][] {
  return parseEnvironmentFile(text).map(({ name, value }) => [
    name,
    ...splitWords(value, 'variable').map((word) => word.text),
  ]);
}
