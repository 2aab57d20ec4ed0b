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
    // When logind allows too little, the kubelet writes 99-kubelet.conf, and gives up if that does not help.
    const wanted = wantedDelay(facts);
    const { seconds, source, assignments } = facts.next.logind;
    const beaten = assignments.findLast((assignment) => assignment.seconds >= wanted);
    if (seconds >= wanted || !source || !beaten) return [];
    const lead =
      facts.kubelet.healthy && kubeletHoldsLock(facts) === false
        ? withoutLock(wanted)
        : `After the next boot, pods will not be stopped gracefully: the kubelet wants ${formatSeconds(wanted)}.`;
    const cause = `${where(source)} sets InhibitDelayMaxSec to ${formatSeconds(seconds)} and sorts after ${beaten.source.file}.`;
    return [{ message: `${lead}\n${cause}`, ...declareThePeriod(facts), source }];
  },
);
