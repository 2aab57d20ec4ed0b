import { check } from '../check.ts';
import { kubeletProblems } from '../kubelet-problems.ts';

export const kubeletRejectsCgroups = check(
  {
    id: 'kubelet-rejects-cgroups',
    severity: 'error',
    when: 'always',
    summary: "The kubelet cannot run on this node's cgroup version: before 1.19 on v2, or with `failCgroupV1` on v1.",
  },
  (facts) => kubeletProblems(facts, 'cgroups'),
);
