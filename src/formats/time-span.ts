// systemd's time spans. They differ from Go's: a bare number is seconds, and `M` is a month.

const UNITS: [names: string, seconds: number][] = [
  ['us usec µs μs', 1e-6],
  ['ms msec', 1e-3],
  ['s sec second seconds', 1],
  ['m min minute minutes', 60],
  ['h hr hour hours', 3600],
  ['d day days', 86_400],
  ['w week weeks', 604_800],
  ['M month months', 2_629_800],
  ['y year years', 31_557_600],
];
const SECONDS = new Map(UNITS.flatMap(([names, seconds]) => names.split(' ').map((name) => [name, seconds])));

/** In seconds. */
export function parseTimeSpan(text: string): number | undefined {
  if (text === 'infinity') return Infinity;
  const part = /\s*\+?(\d+(?:\.\d+)?|\.\d+)(?![\d.])\s*([a-zA-Z\u00b5\u03bc]*)/y;
  let total = 0;
  do {
    const [, amount, unit] = part.exec(text) ?? [];
    const seconds = SECONDS.get(unit || 's');
    if (amount === undefined || seconds === undefined) return undefined;
    total += Number(amount) * seconds;
  } while (part.lastIndex < text.length);
  return total;
}
