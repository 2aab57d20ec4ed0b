import {
  liveKubeletDriver,
  liveRuntimeDriver,
  nextKubeletDriver,
  nextPodLayout,
  nextRuntimeDriver,
  runtimeDriverSource,
} from '../../facts/cgroup-drivers.ts';
import type { Facts } from '../../facts/facts.ts';
import type { Finding } from '../../model/finding.ts';
import { where } from '../../model/finding.ts';
import { check, DRIVERS_DIFFER, declaring } from '../check.ts';

export const cgroupDriverMismatch = check(
  {
    id: 'cgroup-driver-mismatch',
    severity: 'error',
    when: 'always',
    summary: 'The kubelet and containerd use different cgroup drivers, now or after a restart.',
  },
  (facts) => {
    const pairs = [
      { lead: 'The', kubelet: liveKubeletDriver(facts).value, runtime: liveRuntimeDriver(facts) },
      { lead: 'After a restart the', kubelet: nextKubeletDriver(facts).driver, runtime: nextRuntimeDriver(facts) },
    ];
    const odd = pairs.find(({ kubelet, runtime }) => kubelet && runtime && kubelet !== runtime);
    // Until the join, the kubelet's driver is only a default that kubeadm will replace.
    if (!odd || facts.next.kubelet.awaitingJoin) return [];
    const effect =
      odd.kubelet === 'systemd'
        ? "containers run outside their pod's cgroup, and a daemon-reload can restart them"
        : 'no pod can start';
    const sources = [runtimeDriverSource(facts), nextKubeletDriver(facts).source];
    const [ofRuntime, ofKubelet] = sources.map((source) => (source ? where(source) : 'its default'));
    return [
      {
        message: `${odd.lead} kubelet uses the ${odd.kubelet} cgroup driver and containerd uses ${odd.runtime}: ${effect}.`,
        evidence: [`containerd: ${ofRuntime}`, `the kubelet: ${ofKubelet}`],
        ...declaring({ cgroup: { driver: 'systemd' } }),
        // Under systemd, the one on cgroupfs is the one to change.
        source: odd.runtime === 'cgroupfs' ? sources[0] : (sources[1] ?? sources[0]),
        ...DRIVERS_DIFFER,
      },
    ];
  },
);

/**
 * The mismatch that the files of `after` would bring about. `loaded` says that containerd restarts, with no driver
 * declared.
 */
export function driversWouldDiffer(before: Facts, after: Facts, loaded: boolean): Finding[] {
  const [kubelet, runtime] = [nextKubeletDriver(after).driver, nextRuntimeDriver(after)];
  if (!kubelet || !runtime || kubelet === runtime) return [];
  if (!nextPodLayout(after) && nextPodLayout(before)) {
    const message = `The kubelet would go back to the ${kubelet} cgroup driver and containerd to ${runtime}, and then no pod could start.`;
    return [cgroupDriverMismatch.finding({ message, remedy: 'Keep cgroup.driver declared.' })];
  }
  if (!loaded || liveRuntimeDriver(before) !== kubelet || after.next.kubelet.awaitingJoin) return [];
  return [
    cgroupDriverMismatch.finding({
      message: `Restarting containerd would take it to the ${runtime} cgroup driver, while the kubelet and the running pods use ${kubelet}.`,
      remedy: `Keep SystemdCgroup as it is in containerd's files, or declare cgroup.driver: ${kubelet}.`,
      source: runtimeDriverSource(after),
    }),
  ];
}
