export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

export function splice(text: string, start: number, end: number, replacement = ''): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

/** Where the line that holds `offset` ends, before its line break. */
function lineEnd(text: string, offset: number): number {
  const found = text.slice(offset).search(/\r?\n/);
  return found === -1 ? text.length : offset + found;
}

export function indentAt(text: string, offset: number): string {
  return text.slice(lineStart(text, offset)).match(/^[ \t]*/)?.[0] ?? '';
}

export function lineBreakOf(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

export function insertLinesAfter(text: string, offset: number, lines: string[]): string {
  const end = lineEnd(text, offset);
  return splice(text, end, end, lines.map((line) => lineBreakOf(text) + line).join(''));
}

/** Removes the lines that the range touches: the inverse of `insertLinesAfter`. */
export function removeLines(text: string, start: number, end: number): string {
  const [first, last] = [lineStart(text, start), lineEnd(text, end)];
  if (first === 0) return text.slice(last).replace(/^\r?\n/, '');
  return text.slice(0, first).replace(/\r?\n$/, '') + text.slice(last);
}

/** Removes one item, with its comma, from a `{a, b}` list whose items lie at `ranges`. */
export function removeListItem(text: string, ranges: [number, number][], index: number): string {
  const [start, end] = ranges[index] ?? [0, 0];
  const previousEnd = ranges[index - 1]?.[1];
  return previousEnd === undefined ? splice(text, start, ranges[1]?.[0] ?? end) : splice(text, previousEnd, end);
}
