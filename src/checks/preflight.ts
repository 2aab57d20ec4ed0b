// Whether a plan can work, judged on the files that it would leave. An error here means that nothing is written.
import { nextKubeletDriver, nextPodLayout, nextRuntimeDriver } from '../facts/cgroup-drivers.ts';
import type { Facts } from '../facts/facts.ts';
import { CONTAINERD, KUBELET } from '../facts/system.ts';
import { quoteValue } from '../formats/redact.ts';
import { error, type Finding, where } from '../model/finding.ts';
import { type Action, restartedUnits } from '../model/plan.ts';
import type { Setting } from '../model/setting.ts';
import { containerdCannotStart, criNotAnswering } from './containerd.ts';
import { findingsOf } from './index.ts';
import { kubeletCannotStart, podsCannotStart } from './kubelet.ts';
import { logindConfigBroken } from './logind.ts';
import { kernelDefaultsNotKept, swapComesBack } from './next-boot.ts';
import { pendingContainerdEdits, pendingKubeletEdits } from './pending-edits.ts';

export interface Proposal {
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

/** What a withdrawn setting had mended comes back with the old files. A fault with no file is about the processes. */
function faultsBroughtBack({ before, after }: Proposal): Finding[] {
  const known = new Set(findingsOf(before).map(({ id }) => id));
  return findingsOf(after)
    .filter(({ id, source }) => source && !known.has(id))
    .map((finding) => ({ ...finding, severity: 'warning' }));
}

export function preflight(proposal: Proposal): Finding[] {
  const { before, after, actions, reboots, settings, withdrawn } = proposal;
  const managed = new Set([...settings, ...withdrawn].map(({ key }) => key));
  const manages = (prefix: string): boolean => [...managed].some((key) => key.startsWith(prefix));
  const [kubeletRestarts, containerdRestarts] = [KUBELET, CONTAINERD].map(
    (unit) => reboots || restartedUnits(actions).includes(unit),
  );

  const obstacles = [
    ...(manages('cgroup.driver') || containerdRestarts ? containerdCannotStart(after) : []),
    ...(manages('kubelet.') || kubeletRestarts ? kubeletCannotStart(after) : []),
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
  if (obstacles.length > 0) return obstacles;
  return [
    ...settings.filter(({ nextHolds }) => !nextHolds).map(cannotWin),
    ...(containerdRestarts ? pendingContainerdEdits(before, after) : []),
    ...(kubeletRestarts ? pendingKubeletEdits(after, managed) : []),
    ...faultsBroughtBack(proposal),
  ];
}
