import { check, faultFrom } from '../check.ts';

/** Where each field's value goes, on cgroup v2 and v1. The error of a pod names that file and not the field. */
const CGROUP_FILES: Record<string, string[]> = { cpuCFSQuotaPeriod: ['cpu.max', 'cpu.cfs_period_us'] };

export const podsCannotStart = check(
  {
    id: 'pods-cannot-start',
    severity: 'error',
    when: 'always',
    summary: 'The kubelet accepts a value that the kernel refuses for each pod, such as `cpuCFSQuotaPeriod: 100us`.',
  },
  ({ next }) =>
    next.kubelet.podBreakingValues.map((value) => ({
      ...faultFrom('The kubelet accepts a value that breaks pods', value),
      explainsWords: CGROUP_FILES[value.field],
    })),
);
