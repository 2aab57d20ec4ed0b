import { posix } from 'node:path';
import { KUBELETS_DROP_IN } from '../../facts/logind.ts';
import { kubeletHoldsLock } from '../../facts/shutdown-lock.ts';
import { formatSeconds } from '../../formats/duration.ts';
import { where } from '../../model/finding.ts';
import { check } from '../check.ts';
import { declareThePeriod, wantedDelay, withoutLock } from '../shutdown.ts';

export const logindDelayShadowed = check(
  {
    id: 'logind-delay-shadowed',
    severity: 'error',
    when: 'always',
    summary: "A later file cuts logind's delay below the kubelet's grace period, so pods are not stopped gracefully.",
  },
  (facts) => {
    const wanted = wantedDelay(facts);
    const { seconds, source, assignments, dropIns } = facts.next.logind;
    if (seconds >= wanted || !source) return [];
    if (!dropIns.includes(source.file) || posix.basename(source.file) <= KUBELETS_DROP_IN) return [];
    const beaten = assignments.findLast((other) => other.seconds >= wanted && other.source.file !== source.file);
    const lead =
      facts.kubelet.healthy && kubeletHoldsLock(facts) === false
        ? withoutLock(wanted)
        : `After the next boot, pods will not be stopped gracefully: the kubelet wants ${formatSeconds(wanted)}.`;
    const cause = `${where(source)} sets InhibitDelayMaxSec to ${formatSeconds(seconds)} and sorts after ${beaten?.source.file ?? `the kubelet's own ${KUBELETS_DROP_IN}`}.`;
    return [{ message: `${lead}\n${cause}`, ...declareThePeriod(facts), source }];
  },
);
