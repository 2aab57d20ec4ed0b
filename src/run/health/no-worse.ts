// The node's health as a part of what must hold: after a change, last before its commit, and after its undo.

import { controlPlaneFaults } from '../../checks/control-plane.ts';
import { nodeNotReady } from '../../checks/known/node-not-ready.ts';
import { clusterNodeOf, leaseRenewalOf } from '../../facts/cluster/node.ts';
import type { MachineFacts } from '../../facts/facts.ts';
import { hasParts, withDaemons } from '../../facts/facts.ts';
import type { Snapshot } from '../../facts/observe.ts';
import { PARTS } from '../../facts/parts.ts';
import { namesOf } from '../../facts/pods.ts';
import { parseDuration, SECOND } from '../../formats/duration.ts';
import { error, type Finding, warning } from '../../model/finding.ts';
import type { Plan } from '../../model/plan.ts';
import type { Expectation } from '../expectation.ts';
import { loginNotChecked } from './login.ts';
import { type Harm, stoppedUnexplained, yetToBeReplaced } from './pods.ts';
import { describeHarm, type Health, newFaults, newHarms, newPressures, podsHarmed } from './reading.ts';

/** The kubelet looks for pressure every 10 s, and its first look can come before it has any statistics. */
const PRESSURE_SECONDS = 15;
const LONGEST_STATUS_SECONDS = 60;
/** For the kubelet to notice a stopped container or a new CNI file, and to tell the cluster. */
const NOTICE_MS = 5000;
/** The kubelet reads its manifests again every 20 s, and only then drops one that it cannot parse. */
const MANIFESTS_MS = 25_000;

const kubeletRestarted = (health: Health, { system }: MachineFacts): boolean =>
  system.kubelet.invocation !== health.kubelet;

/** `expectation`, on a node that is no worse than `health`. What cannot pass by itself ends the wait at once. */
export function noWorse(expectation: Expectation, health: Health | undefined, { pods }: Plan): Expectation {
  if (!health) return expectation;
  return {
    ...expectation,
    // The next control-plane node waits for this one.
    awaited: [
      ...(expectation.awaited ?? []),
      (facts) => controlPlaneFaults(facts),
      (facts) => (hasParts(facts, PARTS) ? yetToBeReplaced(facts, pods) : []),
    ],
    fatal(facts) {
      const harms = newHarms(health, facts, pods);
      const [own, pressures] = [expectation.fatal?.(facts) ?? [], newPressures(health, facts)];
      const settled = pressures.length > 0 || harms.some(({ kind }) => kind !== 'unready');
      return [...own, ...(settled ? [...newFaults(health, facts), ...podsHarmed(harms)] : [])];
    },
    unmet(facts) {
      const own = expectation.unmet(facts);
      return own.length > 0 ? own : [...newFaults(health, facts), ...podsHarmed(newHarms(health, facts, pods))];
    },
  };
}

/** The Lease as it is once the change is verified. A restarted kubelet has to renew it after that. */
export function leaseToOutdo(verified: Snapshot<never>, health: Health): Promise<string | undefined> {
  return verified.evaluate((facts) =>
    health.node?.ready && kubeletRestarted(health, facts) ? leaseRenewalOf(withDaemons(facts)) : undefined,
  );
}

function pressureMayBeHidden({ system, next }: MachineFacts): boolean {
  const statusSeconds = (parseDuration(next.kubelet?.config.values.nodeStatusUpdateFrequency) ?? 0) / SECOND;
  const upFor = system.uptime - system.kubelet.startedAtUptime;
  return upFor < PRESSURE_SECONDS + Math.min(statusSeconds, LONGEST_STATUS_SECONDS);
}

const LEASE_NOT_RENEWED = error('lease-not-renewed', {
  message: "The restarted kubelet does not renew the node's Lease, so the cluster will take the node for lost.",
  remedy: 'See `journalctl -u kubelet` for what keeps it from the API server.',
});

function podsStopped(health: Health, facts: MachineFacts, { pods }: Plan): Finding[] {
  const stopped = hasParts(facts, PARTS) ? stoppedUnexplained(health.pods, facts, pods) : [];
  const finding = warning('pods-stopped', {
    message: 'These pods stopped during the run. The cluster could not be asked whether they were meant to.',
    evidence: namesOf(stopped),
    remedy: 'See `kubectl get pods --all-namespaces`, and run `provision rollback` if the change has stopped them.',
  });
  return stopped.length > 0 ? [finding] : [];
}

/** `noWorse`, for as long as harm can take to show, and at least for `soakMs`. `lease` is from `leaseToOutdo`. */
export function staysHealthy(
  expectation: Expectation,
  health: Health,
  plan: Plan,
  lease?: string,
  soakMs = 0,
): Expectation {
  const well = noWorse(expectation, health, plan);
  return {
    ...well,
    awaited: [],
    watchMs: Math.max(soakMs, health.node ? NOTICE_MS : 0, plan.writesManifests ? MANIFESTS_MS : 0),
    tooEarly: (facts) => health.node !== undefined && kubeletRestarted(health, facts) && pressureMayBeHidden(facts),
    fatal(facts) {
      // A kubelet that reports too seldom makes the Node Ready again each time, so this must not be waited out.
      const givenUp = health.node?.ready && clusterNodeOf(withDaemons(facts))?.ready === 'Unknown';
      return [...(well.fatal?.(facts) ?? []), ...(givenUp ? nodeNotReady(facts) : [])];
    },
    unmet(facts) {
      const [others, renewal] = [well.unmet(facts), lease && leaseRenewalOf(withDaemons(facts))];
      return others.length === 0 && lease !== undefined && (renewal ?? lease) === lease ? [LEASE_NOT_RENEWED] : others;
    },
    remarks: (facts) => [...podsStopped(health, facts, plan), ...loginNotChecked(health)],
  };
}

/** After an undo. The pods of controllers are named where they are not back, and do not make the undo a failure. */
export function recovered(expectation: Expectation, health: Health | undefined, { pods = [] }: Plan): Expectation {
  if (!health) return expectation;
  const announced = pods.map((pod) => ({ ...pod, fate: 'restarted' as const }));
  const missing = (facts: MachineFacts): Harm[] =>
    newHarms(health, facts, announced).filter(({ kind }) => kind !== 'restarted');
  return {
    ...expectation,
    unmet(facts) {
      const own = expectation.unmet(facts);
      const staticPods = missing(facts).filter(({ pod }) => pod.static);
      return own.length > 0 ? own : [...newFaults(health, facts), ...podsHarmed(staticPods)];
    },
    awaited: [
      ...(expectation.awaited ?? []),
      (facts) => podsHarmed(missing(facts).filter(({ kind }) => kind === 'unready')),
    ],
    remarks(facts) {
      // Without the runtime, nothing is known of them.
      const lost = facts.containerd?.cri ? missing(facts).filter(({ pod }) => !pod.static) : [];
      const finding = error('pods-not-revived', {
        message: 'The undo could not bring these pods back.',
        evidence: lost.map(describeHarm),
        remedy:
          'A failed pod never runs again, and its controller replaces it. Delete those that have failed, and create anew any that had no controller.',
      });
      return lost.length > 0 ? [finding] : [];
    },
  };
}
