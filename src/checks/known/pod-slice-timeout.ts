import { leakedPodCgroups } from '../../facts/kernel/cgroups.ts';
import { lastLogged, serviceOf } from '../../facts/services.ts';
import { queuedJobs } from '../../facts/systemd/jobs.ts';
import { loadedUnits, mounts } from '../../facts/systemd/load.ts';
import { KUBELET } from '../../model/daemons.ts';
import { check } from '../check.ts';

const TIMED_OUT = 'Timeout waiting for systemd to create';

export const podSliceTimeout = check(
  {
    id: 'pod-slice-timeout',
    severity: 'error',
    when: 'doctor',
    summary:
      "In the past ten minutes the kubelet has timed out waiting for systemd to create a pod's slice. It is a warning once that slice is there.",
  },
  (facts) => {
    const said = lastLogged(facts, KUBELET, TIMED_OUT);
    if (!said) return [];
    const slice = /to create (\S+?\.slice)/.exec(said)?.[1] ?? '';
    const waits = queuedJobs(facts).some(({ unit }) => unit === slice);
    const over = !waits && slice !== '' && serviceOf(facts, slice).activeState === 'active';
    const busIsNewer = serviceOf(facts, 'dbus.service').startedAtUptime > facts.system.kubelet.startedAtUptime;
    return [
      {
        severity: over ? 'warning' : 'error',
        message: `${over ? 'A pod was late to' : 'Pods do not'} start: systemd did not create a pod's slice within 30 s.`,
        evidence: [
          `the kubelet said: ${said}`,
          `systemd has ${loadedUnits(facts)} units and ${mounts(facts)} mounts; ${leakedPodCgroups(facts).length} pod cgroups are leaked`,
          ...(busIsNewer ? ['D-Bus has been restarted under this kubelet'] : []),
        ],
        remedy:
          'No general fix is known, and the cgroup driver is not the cause. See `systemctl list-jobs` and the load of process 1. A reboot may clear the fault.',
        explainsWords: [TIMED_OUT],
      },
    ];
  },
);
