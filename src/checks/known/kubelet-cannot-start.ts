import { check } from '../check.ts';
import { kubeletProblems } from '../kubelet-problems.ts';

export const kubeletCannotStart = check(
  {
    id: 'kubelet-cannot-start',
    severity: 'error',
    when: 'always',
    summary: 'The kubelet exits over its unit, a flag, its config file or a drop-in, now or at its next start.',
  },
  (facts) => kubeletProblems(facts, undefined),
);
