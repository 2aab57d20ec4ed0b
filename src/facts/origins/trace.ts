import type { Explanation, Origin } from '../../model/explanation.ts';
import { type Source, where } from '../../model/finding.ts';
import type { Facts } from '../facts.ts';

/** One key can stand for several values: each entry of a map, or each side of the cgroup driver. */
export type Trace = (facts: Facts) => Explanation[];

/** Marks the last origin at `winner`, which is undefined for the default. The resolver has decided; this only shows it. */
export function withWinner(origins: Origin[], winner: Source | undefined, value: Origin['value']): Origin[] {
  const at = origins.findLastIndex(({ source }) => (source && where(source)) === (winner && where(winner)));
  return at === -1
    ? [...origins, { source: winner, value, wins: true }]
    : origins.map((origin, index) => ({ ...origin, wins: index === at }));
}
