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
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import type { Json, KeyPath } from '../model/json.ts';
import { type Fault, InventoryError, type InventoryProblem } from './problems.ts';

const MAX_ALIAS_EXPANSIONS = 200_000;

const SYNTAX_REMEDIES: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  DUPLICATE_KEY: 'Keep one of the two.',
  MULTIPLE_DOCS: 'An inventory is one YAML document.',
  TAG_RESOLVE_FAILED: 'Put the value in quotes if the ! is part of it.',
};

export interface InventoryDocument {
  data: Json;
  locate(fault: Fault): InventoryProblem;
}

/** As numbers, `0022` would lose its zeros and `1.30` its last digit, so they stay text. */
function keepNumbersAsWritten(document: Document): void {
  visit(document, {
    Scalar(_, node, ancestors) {
      if (typeof node.value !== 'number' || String(node.value) === node.source) return;
      const isFactor = ancestors.some((a) => isPair(a) && String(a.key) === 'memoryThrottlingFactor');
      if (!isFactor) node.value = node.source;
    },
  });
}

/** Where the key at `path` is written, through aliases and merges; failing that, its nearest parent. */
function offsetOf(document: Document, start: unknown, [key, ...rest]: KeyPath): number | undefined {
  const node = isAlias(start) ? start.resolve(document) : start;
  if (key === undefined) return undefined;
  if (isSeq(node)) {
    const item = node.items[Number(key)];
    return offsetOf(document, item, rest) ?? (isNode(item) ? item.range?.[0] : undefined);
  }
  if (!isMap(node)) return undefined;
  const pairNamed = (name: string) =>
    node.items.find((item) => isScalar(item.key) && (item.key.source ?? item.key.value) === name);
  const pair = pairNamed(key);
  if (pair) return offsetOf(document, pair.value, rest) ?? (isNode(pair.key) ? pair.key.range?.[0] : undefined);
  const merged = pairNamed('<<')?.value;
  const sources = isSeq(merged) ? merged.items : [merged];
  return sources.map((source) => offsetOf(document, source, [key, ...rest])).find((offset) => offset !== undefined);
}

export function parseInventory(file: string, text: string): InventoryDocument {
  const lineCounter = new LineCounter();
  const at = (offset: number): Pick<InventoryProblem, 'file' | 'line' | 'column'> => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  if (text.includes('\0'))
    throw new InventoryError([{ file, line: 1, message: 'the file is not UTF-8 text', remedy: 'Save it as UTF-8.' }]);
  const damaged = text.split('\n').findIndex((line) => /^[^#]*\uFFFD/.test(line));
  if (damaged !== -1)
    throw new InventoryError([
      { file, line: damaged + 1, message: 'this line is not valid UTF-8', remedy: 'Save the file as UTF-8.' },
    ]);

  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, logLevel: 'error' });
  const syntax: InventoryProblem[] = [...document.errors, ...document.warnings].map(({ pos, message, code }) => ({
    ...at(pos[0]),
    message: `invalid YAML: ${code === 'MULTIPLE_DOCS' ? 'a second document starts here' : message}`,
    remedy: SYNTAX_REMEDIES[code],
  }));
  const anchors = new Set<string>();
  visit(document, {
    Node(_, node) {
      if (node.anchor) anchors.add(node.anchor);
      if (!isAlias(node) || anchors.has(node.source)) return;
      const remedy = `Define &${node.source} above it, or put the value in quotes.`;
      syntax.push({ ...at(node.range?.[0] ?? 0), message: `the alias *${node.source} has no anchor`, remedy });
    },
  });
  if (syntax.length > 0) throw new InventoryError(syntax);

  keepNumbersAsWritten(document);
  let data: Json;
  try {
    // Through JSON, so that aliases become copies and one that contains itself is caught here.
    data = JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSIONS })));
  } catch (cause) {
    const message = `the aliases cannot be expanded: ${(cause as Error).message.split('\n')[0]}`;
    throw new InventoryError([{ file, message, remedy: 'Write the repeated parts out, or move them to a group.' }]);
  }
  return {
    data,
    locate: ({ path, ...fault }) => ({
      ...at(offsetOf(document, document.contents, path) ?? 0),
      key: path.join('.') || undefined,
      ...fault,
    }),
  };
}
