// Kubernetes quantities: 100m, 1.5Gi, 1e3.

const NUMBER = '\\d+(?:\\.\\d*)?|\\.\\d+';
export const QUANTITY = `(${NUMBER})([KMGTPE]i|[numkMGTPE]|[eE][-+]?\\d+)?`;
export const PERCENTAGE = '(?:100(?:\\.0*)?|\\d{1,2}(?:\\.\\d*)?)%';

const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

export function parseQuantity(text: string): number | undefined {
  const [, amount, suffix = ''] = new RegExp(`^${QUANTITY}$`).exec(text) ?? [];
  if (amount === undefined) return undefined;
  if (suffix.endsWith('i')) return Number(amount) * 1024 ** ('KMGTPE'.indexOf(suffix.charAt(0)) + 1);
  const exponent = DECIMAL_EXPONENTS[suffix];
  return Number(exponent === undefined ? amount + suffix : `${amount}e${exponent}`);
}

/** Bytes, rounded for a person: 512Mi, 1.5Gi. */
export function formatAmount(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(Math.abs(bytes), 1)) / 10), 6);
  return `${Number((bytes / 1024 ** power).toFixed(1))}${power > 0 ? `${'KMGTPE'[power - 1]}i` : ''}`;
}
