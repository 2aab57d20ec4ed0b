/** What may stand in `defaults`, a group or a host. */
export const SECTION_NAMES: readonly string[] = [
  'ssh',
  'timeouts',
  'nodeName',
  'rollout',
  'cgroup',
  'kubelet',
  'kernel',
  'swap',
  'files',
  'verify',
  'driftCheck',
  'executable',
  'waive',
  'vars',
];
