import {
  liveKubeletDriver,
  liveRuntimeDriver,
  nextKubeletDriver,
  nextRuntimeDriver,
  runtimeDriverSource,
} from '../facts/cgroup-drivers.ts';
import { sourceIn } from '../facts/containerd/config-files.ts';
import { error, warning, where } from '../model/finding.ts';
import { blame, type Check, quoting } from './check.ts';

export const criNotAnswering: Check = ({ containerd, system, next }) => {
  if (containerd.cri) return [];
  const state =
    system.containerd.pid === 0
      ? 'containerd is not running.'
      : `containerd's CRI does not answer on ${next.containerd.socket}.`;
  // A daemon that runs without the plugin has usually logged nothing about it.
  const said =
    system.containerd.pid === 0 || /level=(warning|error|fatal)/.test(containerd.complaint ?? '')
      ? containerd.complaint
      : undefined;
  return [
    error('cri-not-answering', {
      message: state + quoting(said),
      remedy: 'The rest of its log is in `journalctl -u containerd`.',
    }),
  ];
};

export const containerdCannotStart: Check = ({ next: { containerd } }) => [
  ...containerd.problems.map((problem) => blame('containerd-cannot-start', 'containerd would not start', problem)),
  ...containerd.criProblems.map((problem) => blame('cri-cannot-start', 'containerd would run no pods', problem)),
];

export const criTableReplaced: Check = ({ next: { containerd } }) =>
  containerd.discarded.map(({ file, plugin }) => {
    const source = sourceIn(file, ['plugins', plugin]);
    return warning('containerd-table-replaced', {
      message: `The CRI settings at ${where(source)} are ignored: on containerd 1.x, ${containerd.tables[0]?.file.path} replaces the whole table.`,
      remedy: 'Keep all CRI settings in one file.',
      source,
    });
  });

export const driverMismatch: Check = (facts) => {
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
  return [
    error('cgroup-driver-mismatch', {
      message: `${odd.lead} kubelet uses the ${odd.kubelet} cgroup driver and containerd uses ${odd.runtime}: ${effect}.`,
      remedy: 'Run `provision apply` with cgroup.driver declared.',
      source: runtimeDriverSource(facts, facts.next.containerd.defaultHandler),
    }),
  ];
};
