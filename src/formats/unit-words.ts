// How systemd splits `ExecStart=`, `Environment=` and an expanded `$VARIABLE` into words, and the way back.

export interface Word {
  text: string;
  /** The word's place in the input, quotes included. */
  start: number;
  end: number;
  /** What systemd objects to in a unit file. */
  fault?: 'open-quote' | 'unknown-escape';
}

const WORD = /(?:"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\\.?|[^ \t\r\n"'\\])+/gs;
const PIECE = /"((?:\\.|[^"\\])*)"?|'((?:\\.|[^'\\])*)'?|((?:\\.?|[^"'\\])+)/gs;
const CLOSED = /^(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.?|[^"'\\])*$/s;
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(000[\da-fA-F]{5})|([0-3][0-7]{2})|(.?))/gs;
const C_ESCAPES: Record<string, string> = {
  ...{ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', s: ' ', t: '\t', v: '\v' },
  ...{ '\\': '\\', '"': '"', "'": "'" },
};

/** Undefined for an escape that systemd does not know. */
function unescaped([, byte, short, long, octal, letter = '']: (string | undefined)[]): string | undefined {
  const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(byte ?? short ?? long ?? '0', 16);
  return code > 0 ? String.fromCodePoint(code) : C_ESCAPES[letter];
}

function faultIn(written: string): Pick<Word, 'fault'> {
  if (!CLOSED.test(written)) return { fault: 'open-quote' };
  return [...written.matchAll(ESCAPE)].every(unescaped) ? {} : { fault: 'unknown-escape' };
}

/** Unit files have C escapes. In the value of a variable, a backslash only protects the next character. */
export function splitWords(input: string, origin: 'unit' | 'variable'): Word[] {
  const decode = (piece: string): string =>
    origin === 'variable'
      ? piece.replace(/\\(.?)/gs, '$1')
      : piece.replace(ESCAPE, (...match) => unescaped(match) ?? match[0]);
  return [...input.matchAll(WORD)].map((match) => ({
    text: match[0].replace(PIECE, (_, double?: string, single?: string, bare = '') => decode(double ?? single ?? bare)),
    start: match.index,
    end: match.index + match[0].length,
    ...(origin === 'unit' && faultIn(match[0])),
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
