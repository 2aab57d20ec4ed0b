// An inventory file as data, with the line of every key.

import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import type { Json, KeyPath } from '../model/json.ts';
import { MAX_ALIAS_EXPANSIONS, MAX_EXPANDED_VALUES, MAX_NESTING } from './limits.ts';
import { type Fault, InventoryError, type InventoryProblem } from './problems.ts';

const SYNTAX_REMEDIES: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  RESOURCE_EXHAUSTION: `Nest no deeper than ${MAX_NESTING} levels.`,
  MULTIPLE_DOCS: 'An inventory is one YAML document.',
  TAG_RESOLVE_FAILED: 'Put the value in quotes if the ! is part of it.',
};

/** Damage that the parser would take for ordinary text, or blame on another line. */
const UNREADABLE = [
  { pattern: /\0/, message: 'the file is not UTF-8 text', remedy: 'Save it as UTF-8.' },
  { pattern: /^[^#]*\uFFFD/, message: 'this line is not valid UTF-8', remedy: 'Save the file as UTF-8.' },
  // JSON may be indented with tabs, but none of its lines starts like this.
  { pattern: /^ *\t\s*(?:[A-Za-z<]|- )/, message: 'this line is indented with a tab', remedy: 'Indent with spaces.' },
  { pattern: /^```/, message: 'this line is a Markdown fence', remedy: 'Remove it, and the closing one.' },
  {
    pattern: /^[^#"']*[\u00A0\u200B\u202F]/,
    message: 'this line has a no-break or zero-width space',
    remedy: 'Type it again with plain spaces.',
  },
  {
    pattern: /^[^#"']*[-:,[{]\s*[\u2018\u201C\u201E]/,
    message: 'this line has typographic quotes',
    remedy: 'Use straight ones.',
  },
];

export interface InventoryDocument {
  data: Json;
  /** Whether nothing at all follows the key, which YAML reads as null. */
  isBlank(path: KeyPath): boolean;
  locate(fault: Fault): InventoryProblem;
}

/** As numbers, `0022` would lose its zeros and `1.30` its last digit, so they stay text. */
function keepNumbersAsWritten(document: Document): void {
  visit(document, {
    Scalar(_, node, ancestors) {
      if (typeof node.value !== 'number' || String(node.value) === node.source) return;
      const isFactor = ancestors.some((a) => isPair(a) && String(a.key) === 'memoryThrottlingFactor');
      if (!isFactor || !Number.isFinite(node.value)) node.value = node.source;
    },
  });
}

/** The pairs and list items on the way to `path`, through aliases and merges, as far as they exist. */
function trailTo(document: Document, start: unknown, [key, ...rest]: KeyPath): unknown[] {
  const node = isAlias(start) ? start.resolve(document) : start;
  if (key === undefined) return [];
  if (isSeq(node)) {
    const item = node.items[Number(key)];
    return item === undefined ? [] : [item, ...trailTo(document, item, rest)];
  }
  if (!isMap(node)) return [];
  const pairNamed = (name: string) =>
    node.items.find((item) => isScalar(item.key) && (item.key.source ?? item.key.value) === name);
  const pair = pairNamed(key);
  if (pair) return [pair, ...trailTo(document, pair.value, rest)];
  const trails = mergedInto(pairNamed('<<')).map((source) => trailTo(document, source, [key, ...rest]));
  return trails.find((trail) => trail.length > 0) ?? [];
}

function mergedInto(merge: Pair | undefined): unknown[] {
  return isSeq(merge?.value) ? merge.value.items : [merge?.value];
}

function repeatedKeys(node: unknown): Pair[] {
  const seen = new Set<unknown>();
  return (isMap(node) ? node.items : []).filter(
    ({ key }) => isScalar(key) && seen.size === seen.add(key.source ?? key.value).size,
  );
}

/** Through JSON, so that aliases become copies and one that contains itself is caught here. */
function expanded(document: Document): Json {
  let values = 0;
  const count = (_: string, value: unknown): unknown => {
    if (++values > MAX_EXPANDED_VALUES) throw new Error(`they come to more than ${MAX_EXPANDED_VALUES} values`);
    return value;
  };
  return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSIONS }), count));
}

function offsetOf(entry: unknown): number {
  const node = isPair(entry) ? entry.key : entry;
  return (isNode(node) && node.range?.[0]) || 0;
}

function syntaxRemedy({ code }: YAMLError, line: string): string {
  if (/\[\w+:\w+(:\d+)?\]/.test(line)) return 'Put a name with a range in quotes.';
  return SYNTAX_REMEDIES[code] ?? 'Check the indentation, quotes and brackets, here and in the lines above.';
}

export function parseInventory(file: string, source: string): InventoryDocument {
  // A lone CR is a line break in YAML, but not to the parser.
  const text = source.replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const at = (offset: number): Pick<InventoryProblem, 'file' | 'line' | 'column'> => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  const lines = text.split('\n');
  const unreadable = UNREADABLE.flatMap(({ pattern, ...problem }) => {
    const index = lines.findIndex((line) => pattern.test(line));
    return index === -1 ? [] : [{ file, line: index + 1, ...problem }];
  });
  if (unreadable.length > 0) throw new InventoryError(unreadable.slice(0, 1));

  // The parser's own search for duplicate keys is quadratic.
  const document = parseDocument(text, {
    lineCounter,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
  });
  const syntax: InventoryProblem[] = [...document.errors, ...document.warnings].map((error) => ({
    ...at(error.pos[0]),
    message: `invalid YAML: ${error.code === 'MULTIPLE_DOCS' ? 'a second document starts here' : error.message}`,
    remedy: syntaxRemedy(error, lines[lineCounter.linePos(error.pos[0]).line - 1] ?? ''),
  }));
  const anchors = new Set<string>();
  visit(document, {
    Node(_, node, ancestors) {
      if (ancestors.length > 2 * MAX_NESTING) {
        const message = `this nests more than ${MAX_NESTING} levels deep`;
        throw new InventoryError([{ ...at(offsetOf(node)), message, remedy: 'Flatten it.' }]);
      }
      for (const pair of repeatedKeys(node)) {
        syntax.push({
          ...at(offsetOf(pair)),
          message: 'invalid YAML: Map keys must be unique',
          remedy: 'Keep one of the two.',
        });
      }
      if (node.anchor) anchors.add(node.anchor);
      if (!isAlias(node) || anchors.has(node.source)) return;
      const remedy = `Define &${node.source} above it, or put the value in quotes.`;
      syntax.push({ ...at(node.range?.[0] ?? 0), message: `the alias *${node.source} has no anchor`, remedy });
    },
    Pair(_, pair) {
      if (!isScalar(pair.key) || typeof pair.key.value !== 'symbol') return;
      const sources = mergedInto(pair).map((source) => (isAlias(source) ? source.resolve(document) : source));
      // An alias with no anchor has its own message.
      if (sources.every((source) => source === undefined || isMap(source))) return;
      syntax.push({ ...at(offsetOf(pair)), message: '<< can merge only maps', remedy: 'Give it the alias of a map.' });
    },
  });
  if (syntax.length > 0) throw new InventoryError(syntax);

  keepNumbersAsWritten(document);
  let data: Json;
  try {
    data = expanded(document);
  } catch (cause) {
    const message = `the aliases cannot be expanded: ${(cause as Error).message.split('\n')[0]}`;
    throw new InventoryError([{ file, message, remedy: 'Write the repeated parts out, or move them to a group.' }]);
  }
  return {
    data,
    isBlank(path) {
      const entry = trailTo(document, document.contents, path).at(-1);
      return isPair(entry) && (entry.value === null || (isScalar(entry.value) && entry.value.source === ''));
    },
    locate: ({ path, ...fault }) => ({
      ...at(offsetOf(trailTo(document, document.contents, path).at(-1))),
      key: path.join('.') || undefined,
      ...fault,
    }),
  };
}
