import { liveSwap, swapAtBoot } from '../../facts/kernel/swap.ts';
import { where } from '../../model/finding.ts';
import { check } from '../check.ts';
import { kubeletProblems } from '../kubelet-problems.ts';

export const swapIsOn = check(
  {
    id: 'swap-is-on',
    severity: 'error',
    when: 'always',
    summary: 'Swap is on, and `failSwapOn` is true.',
  },
  (facts) =>
    kubeletProblems(facts, 'swap').map((fault) => {
      const source = swapAtBoot(facts.files, facts.system.systemdVersion);
      const areas = liveSwap(facts.files).map(({ path }) => `in use: ${path}`);
      const origin = source
        ? `turned on at boot by ${where(source)}`
        : 'nothing that is known would turn it on at boot';
      return { ...fault, evidence: [...areas, origin], source: source ?? { file: '/proc/swaps' } };
    }),
);
