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
