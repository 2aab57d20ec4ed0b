import { leakedPodCgroups } from '../../facts/kernel/cgroups.ts';
import { check } from '../check.ts';

/** A few are only pods that have just ended. */
const MANY = 20;

export const podCgroupsLeaked = check(
  {
    id: 'pod-cgroups-leaked',
    severity: 'warning',
    when: 'doctor',
    summary: 'Twenty or more cgroups belong to pods that are gone. Each is a unit that slows systemd.',
  },
  (facts) => {
    const leaked = leakedPodCgroups(facts);
    if (leaked.length < MANY) return [];
    return [
      {
        message: 'The cgroups of many pods that are gone are still there.',
        evidence: [`${leaked.length} of them, such as ${leaked[0]}`],
        remedy: 'Look for processes that are left in them. A reboot clears them.',
      },
    ];
  },
);
