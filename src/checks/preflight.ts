// Whether a plan can work, judged on the files that it would leave. An error here means that nothing is written.
import { nextKubeletDriver, nextPodLayout, nextRuntimeDriver } from '../facts/cgroup-drivers.ts';
import type { Facts } from '../facts/facts.ts';
import { CONTAINERD, KUBELET } from '../facts/system.ts';
import { quoteValue } from '../formats/redact.ts';
import { error, type Finding, isError, where } from '../model/finding.ts';
import { type Action, restartedUnits } from '../model/plan.ts';
import { keysOf, type Setting } from '../model/setting.ts';
import type { Spec } from '../model/spec.ts';
import { findingsOf, withWaivers } from './diagnose.ts';
import { KUBELET_STARTS, RUNTIME_STARTS } from './index.ts';
import { criNotAnswering } from './known/cri-not-answering.ts';
import { kernelDefaultsNotKept } from './known/kernel-defaults-not-kept.ts';
import { logindConfigBroken } from './known/logind-config-broken.ts';
import { podsCannotStart } from './known/pods-cannot-start.ts';
import { swapComesBack } from './known/swap-comes-back.ts';
import { pendingContainerdEdits, pendingKubeletEdits } from './pending-edits.ts';

/** The plan says more about these itself. */
const FORESEEN_BY_PLAN = ['reboot-pending', 'cmdline-not-generated', 'sysctl-key-missing'];

export interface Proposal {
  spec: Spec;
  before: Facts;
  after: Facts;
  actions: Action[];
  reboots: boolean;
  /** Judged on `after`. */
  settings: Setting[];
  withdrawn: Setting[];
}

function cannotWin({ key, next, source }: Setting): Finding {
  const message = `${key} would still be ${quoteValue(key, next)}${source ? `: ${where(source)} overrides what provision can write` : ''}.`;
  return error('setting-overridden', { message, remedy: 'Take it out there, or declare that value.', source });
}

function podsCouldNotStart({ before, after }: Proposal): Finding[] {
  const [kubelet, runtime] = [nextKubeletDriver(after).driver, nextRuntimeDriver(after)];
  if (!kubelet || !runtime || nextPodLayout(after) || !nextPodLayout(before)) return [];
  const message = `The kubelet would go back to ${kubelet} and containerd to ${runtime}, and then no pod could start.`;
  return [error('cgroup-driver-mismatch', { message, remedy: 'Keep cgroup.driver declared.' })];
}

/** Such as what a withdrawn setting had mended. A fault with no file is about the processes, which are yet to change. */
function faultsBroughtAbout({ before, after }: Proposal): Finding[] {
  if (after.files === before.files) return [];
  const known = new Set(findingsOf(before, 'files').map(({ id }) => id));
  return findingsOf(after, 'files')
    .filter(({ id, source }) => source && !known.has(id) && !FORESEEN_BY_PLAN.includes(id))
    .map((finding) => ({ ...finding, severity: 'warning' }));
}

export function preflight(proposal: Proposal): Finding[] {
  const { spec, before, after, actions, reboots, settings, withdrawn } = proposal;
  const managed = new Set(keysOf([...settings, ...withdrawn]));
  const manages = (prefix: string): boolean => [...managed].some((key) => key.startsWith(prefix));
  const [kubeletRestarts, containerdRestarts] = [KUBELET, CONTAINERD].map(
    (unit) => reboots || restartedUnits(actions).includes(unit),
  );

  const obstacles = [
    ...(manages('cgroup.driver') || containerdRestarts ? RUNTIME_STARTS.flatMap((find) => find(after)) : []),
    ...(manages('kubelet.') || kubeletRestarts ? KUBELET_STARTS.flatMap((find) => find(after)) : []),
    // A kubelet that starts without a runtime exits.
    ...(kubeletRestarts && !containerdRestarts ? criNotAnswering(after) : []),
    ...(settings.some(({ key, nextHolds }) => key.startsWith('logind.') && !nextHolds)
      ? logindConfigBroken(after)
      : []),
    ...(reboots || withdrawn.some(({ key }) => key === 'swap') ? swapComesBack(after) : []),
    ...(reboots ? kernelDefaultsNotKept(after) : []),
    ...podsCouldNotStart(proposal),
    ...(podsCannotStart(before).length === 0 ? podsCannotStart(after) : []),
  ];
  if (withWaivers(obstacles, spec).some(isError)) return obstacles;
  return [
    ...obstacles,
    ...settings.filter(({ nextHolds }) => !nextHolds).map(cannotWin),
    ...(containerdRestarts ? pendingContainerdEdits(before, after) : []),
    ...(kubeletRestarts ? pendingKubeletEdits(after, managed) : []),
    ...faultsBroughtAbout(proposal),
  ];
}
