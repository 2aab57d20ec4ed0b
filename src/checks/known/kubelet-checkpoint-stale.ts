import { check } from '../check.ts';
import { kubeletProblems } from '../kubelet-problems.ts';

export const kubeletCheckpointStale = check(
  {
    id: 'kubelet-checkpoint-stale',
    severity: 'error',
    when: 'always',
    summary: "The CPU or memory manager's checkpoint was written under another policy.",
  },
  (facts) => kubeletProblems(facts, 'checkpoint'),
);
