// How systemd splits `ExecStart=`, `Environment=` and an expanded `$VARIABLE` into words, and the way back.

export interface Word {
  text: string;
  /** The word's place in the input, quotes included. */
  start: number;
  end: number;
}

const WORD = /(?:"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\\.?|[^ \t\r\n"'\\])+/gs;
const PIECE = /"((?:\\.|[^"\\])*)"?|'((?:\\.|[^'\\])*)'?|((?:\\.?|[^"'\\])+)/gs;
const C_ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', s: ' ', t: '\t', v: '\v' };

/** Unit files have C escapes. In the value of a variable, a backslash only protects the next character. */
export function splitWords(input: string, origin: 'unit' | 'variable'): Word[] {
  const decode = (piece: string): string =>
    origin === 'variable'
      ? piece.replace(/\\(.?)/gs, '$1')
      : piece.replace(/\\(?:x([\da-fA-F]{2})|(.))/gs, (_, hex?: string, letter = '') =>
          hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (C_ESCAPES[letter] ?? letter),
        );
  return [...input.matchAll(WORD)].map((match) => ({
    text: match[0].replace(PIECE, (_, double?: string, single?: string, bare = '') => decode(double ?? single ?? bare)),
    start: match.index,
    end: match.index + match[0].length,
  }));
}

export function escapeSpecifiers(text: string): string {
  return text.replaceAll('%', '%%');
}

/** Other specifiers, such as `%H`, stay as written. */
export function unescapeSpecifiers(text: string): string {
  return text.replaceAll('%%', '%');
}

/** One word of `Environment=`. */
export function quoteWord(text: string): string {
  if (/^[\w@+=:,./-]+$/.test(text)) return text;
  const escaped = text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r');
  return `"${escapeSpecifiers(escaped)}"`;
}

/** One word of `ExecStart=`, where `$` is special too. */
export function quoteArgument(text: string): string {
  return quoteWord(text.replaceAll('$', () => '$$'));
}
