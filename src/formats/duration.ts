// Go's durations, as the kubelet and the inventory write them.

export const MILLISECOND = 1e6;
export const SECOND = 1e9;

const NANOSECONDS: Record<string, number> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: MILLISECOND,
  s: SECOND,
  m: 60 * SECOND,
  h: 3600 * SECOND,
};
const PART = '(\\d+(?:\\.\\d*)?|\\.\\d+)(ns|us|µs|μs|ms|s|m|h)';

export const DURATION_PATTERN = `^(?:0|(?:${PART})+)$`;

/** In nanoseconds. */
export function parseDuration(text: unknown): number | undefined {
  if (typeof text !== 'string' || !new RegExp(DURATION_PATTERN).test(text.replace(/^[-+]/, ''))) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(new RegExp(PART, 'g'))) {
    total += Math.round(Number(amount) * (NANOSECONDS[unit] ?? 0));
  }
  return text.startsWith('-') ? -total : total;
}

export function formatSeconds(total: number): string {
  if (total === Infinity) return 'infinity';
  const parts: [number, string][] = [
    [Math.floor(total / 3600), 'h'],
    [Math.floor((total % 3600) / 60), 'm'],
    [Number((total % 60).toFixed(6)), 's'],
  ];
  return parts.flatMap(([amount, unit]) => (amount > 0 ? `${amount}${unit}` : [])).join('') || '0s';
}
