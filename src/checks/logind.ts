import { kubeletHoldsLock } from '../facts/shutdown-lock.ts';
import { formatSeconds } from '../formats/duration.ts';
import { shutdownSeconds } from '../formats/kubelet/rules.ts';
import { error, where } from '../model/finding.ts';
import type { Check } from './check.ts';

const DECLARE = 'Run `provision apply` with kubelet.config.shutdownGracePeriod declared.';

export const logindConfigBroken: Check = ({ next: { logind } }) => {
  if (!logind.brokenAt) return [];
  const message = logind.brokenAt.line
    ? `${where(logind.brokenAt)} is not a valid section header, so logind ignores everything after it, later files too.`
    : `${logind.brokenAt.file} is not a regular file, and logind stops reading its configuration over it.`;
  const remedy = logind.brokenAt.line ? 'Leave nothing on that line but the header.' : 'Remove it.';
  return [error('logind-config-broken', { message, remedy, source: logind.brokenAt })];
};

/** When logind allows too little, the kubelet writes 99-kubelet.conf, and gives up if that does not help. */
export const shutdownNotDelayed: Check = (facts) => {
  const { kubelet, next } = facts;
  const wanted = shutdownSeconds({ get: (field) => next.kubelet.config.values[field] });
  const { seconds, source, assignments } = next.logind;
  if (wanted === 0 || next.kubelet.awaitingJoin) return [];
  const lockMissing = kubelet.healthy && kubeletHoldsLock(facts) === false;
  const lead = lockMissing
    ? `Pods are not stopped gracefully at shutdown: the kubelet wants ${formatSeconds(wanted)} and holds no inhibitor lock.`
    : `After the next boot, pods will not be stopped gracefully: the kubelet wants ${formatSeconds(wanted)}.`;

  const beaten = assignments.findLast((assignment) => assignment.seconds >= wanted);
  if (seconds < wanted && source && beaten) {
    const cause = `${where(source)} sets InhibitDelayMaxSec to ${formatSeconds(seconds)} and sorts after ${beaten.source.file}.`;
    return [error('logind-delay-shadowed', { message: `${lead}\n${cause}`, remedy: DECLARE, source })];
  }
  const runsWithPeriod =
    kubelet.process?.config && shutdownSeconds({ get: (field) => kubelet.process?.config?.[field] }) > 0;
  return lockMissing && runsWithPeriod ? [error('kubelet-holds-no-lock', { message: lead, remedy: DECLARE })] : [];
};
