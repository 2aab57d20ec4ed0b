// Which pods a run answers for, and what has become of them.
import { type ClusterNode, clusterNodeOf } from '../../facts/cluster/node.ts';
import { clusterPodsOf, exceeds, REQUESTED, type Requests } from '../../facts/cluster/pods.ts';
import type { Facts } from '../../facts/facts.ts';
import { activePodsOf, contendingPodsOf, isBoundToNode, namesOf, type Pod, podsOf } from '../../facts/pods.ts';
import type { AffectedPod } from '../../model/plan.ts';

/** After this long without a crash the kubelet, too, forgets the earlier ones. */
const SETTLED_SECONDS = 600;
const MANY_RESTARTS = 3;
/** A container that has restarted shows in this time whether it keeps crashing. */
const STAYS_UP_SECONDS = 10;

/** A pod that was ready before the run. */
export interface ReadyPod {
  uid: string;
  name: string;
  static: boolean;
  /** The UID of its DaemonSet. */
  daemonSet?: string;
  requests?: Requests;
  sandbox: string;
  /** The names of those that ran. */
  containers: string[];
  restarts: number;
  /** It is between two crashes, so its next one says nothing of the run. */
  crashing: boolean;
  /** The cluster could be asked about it. */
  known: boolean;
}

export interface Harm {
  pod: ReadyPod;
  /** `failed` is for good, `restarted` is over, and `unready` may pass. */
  kind: 'failed' | 'restarted' | 'unready';
  /** Follows the pod's name. */
  what: string;
}

/** The cluster's count, where there is one, since that comes together with the cause of the last restart. */
function restartsOf({ static: isStatic, sandbox, inCluster }: Pod): number {
  return inCluster && !isStatic
    ? inCluster.restarts
    : (sandbox?.containers ?? []).reduce((sum, { restarts }) => sum + restarts, 0);
}

/** Whether a container of the pod has restarted at least `times`, and last within `seconds`. Reboots do not count. */
function restartedLately({ system }: Facts, { sandbox }: Pod, times: number, seconds: number): boolean {
  const least = times + (sandbox?.restarts ?? 0);
  return (sandbox?.containers ?? []).some(
    ({ restarts, createdAt }) => restarts >= least && system.now - createdAt < seconds,
  );
}

function isCrashing(facts: Facts, pod: Pod): boolean {
  const { crashed, killed, lastRunSeconds = 0 } = pod.inCluster ?? {};
  if (lastRunSeconds >= SETTLED_SECONDS || (killed && !crashed)) return false;
  return restartedLately(facts, pod, crashed ? 1 : MANY_RESTARTS, SETTLED_SECONDS);
}

export function readyPodsOf(facts: Facts): ReadyPod[] {
  return podsOf(facts).flatMap((pod) => {
    const { uid, name, sandbox, inCluster } = pod;
    if (!sandbox?.containers.length || (inCluster && (!inCluster.ready || inCluster.terminating))) return [];
    return {
      uid,
      name,
      static: pod.static,
      daemonSet: inCluster?.daemonSet,
      requests: inCluster?.requests,
      sandbox: sandbox.id,
      containers: sandbox.containers.map((container) => container.name),
      restarts: restartsOf(pod),
      crashing: isCrashing(facts, pod),
      known: inCluster !== undefined,
    };
  });
}

function runsAgain(old: ReadyPod, { uid, sandbox, inCluster }: Pod): boolean {
  const running = sandbox?.containers.map(({ name }) => name) ?? [];
  // The cluster knows better which containers count. Under a new manifest, they may have other names.
  const byName = uid === old.uid && (old.static || !inCluster);
  const runs = byName ? old.containers.every((name) => running.includes(name)) : running.length > 0;
  return runs && inCluster?.ready !== false;
}

const notBack = (now: Pod | undefined): Omit<Harm, 'pod'> => ({
  kind: 'unready',
  what: now?.sandbox ? 'is not ready' : 'does not run',
});

/** For a pod whose restart the plan has announced, and that has to come back. */
function harmAfterRestart(facts: Facts, old: ReadyPod, now: Pod | undefined): Omit<Harm, 'pod'> | undefined {
  const unwanted = !old.static && (!now?.inCluster || now.inCluster.terminating);
  if (unwanted || (old.crashing && now?.uid === old.uid)) return undefined;
  return now && runsAgain(old, now) && !restartedLately(facts, now, 1, STAYS_UP_SECONDS) ? undefined : notBack(now);
}

function harmTo(old: ReadyPod, now: Pod | undefined): Omit<Harm, 'pod'> | undefined {
  const { inCluster } = now ?? {};
  if (!old.static) {
    if (!inCluster || inCluster.terminating) return undefined;
    const byKubelet = inCluster.reason !== '' && inCluster.reason !== 'DeadlineExceeded';
    if (inCluster.phase === 'Failed' && (byKubelet || !inCluster.finite))
      return { kind: 'failed', what: `has failed${inCluster.reason && `: ${inCluster.reason}`}` };
    // A DaemonSet that rolls brings a new pod, which has yet to start.
    if (inCluster.finite || inCluster.uid !== old.uid) return undefined;
  }
  if (old.crashing) return now?.sandbox || !old.static ? undefined : notBack(now);
  if (!now || !runsAgain(old, now)) return notBack(now);
  const restarts = restartsOf(now) - old.restarts;
  // On a busy node some workload always crashes once in a while, by an error of its own.
  const undisturbed = now.sandbox?.id === old.sandbox && (restarts <= 0 || (restarts === 1 && inCluster?.crashed));
  return undisturbed ? undefined : { kind: 'restarted', what: 'was restarted' };
}

/** A static pod's UID changes with its manifest, and a DaemonSet replaces a failed pod at once. */
function successorOf(old: ReadyPod, pods: Pod[]): Pod | undefined {
  const candidates = pods.filter(
    ({ uid, name, inCluster }) =>
      uid === old.uid || (old.static ? name === old.name : old.daemonSet && inCluster?.daemonSet === old.daemonSet),
  );
  return candidates.find(({ sandbox }) => sandbox) ?? candidates[0];
}

/** To the pods that the cluster still wants here. What the plan has `announced` is no harm. */
export function harmsTo(earlier: ReadyPod[], facts: Facts, announced: AffectedPod[] = []): Harm[] {
  const pods = podsOf(facts);
  return earlier.flatMap((pod) => {
    const fate = announced.find(({ uid }) => uid === pod.uid)?.fate;
    const movesOn = fate === 'removed' || (fate && !pod.static && !pod.daemonSet);
    if (movesOn || (!pod.static && !pod.known)) return [];
    const now = successorOf(pod, pods);
    const harm = fate ? harmAfterRestart(facts, pod, now) : harmTo(pod, now);
    return harm ? { pod, ...harm } : [];
  });
}

type Allocatable = ClusterNode['allocatable'];
const RESOURCES = ['pods', ...REQUESTED] as const;

function lackingFor(requests: (Requests | undefined)[], allocatable: Allocatable): string[] {
  const demand = (name: (typeof RESOURCES)[number]): number =>
    requests.reduce((sum, own) => sum + (name === 'pods' ? 1 : (own?.[name] ?? 0)), 0);
  return RESOURCES.filter((name) => exceeds(demand(name), Number(allocatable[name])));
}

const requestsOf = (pods: Pod[]): (Requests | undefined)[] => pods.map(({ inCluster }) => inCluster?.requests);

/** The names of all static pods, running or not, where the Node is too small for them and the pods of DaemonSets. */
export function staticPodsWithoutRoom(facts: Facts, allocatable: Allocatable): string[] {
  const bound = contendingPodsOf(facts).filter(isBoundToNode);
  return lackingFor(requestsOf(bound), allocatable).length > 0 ? namesOf(bound.filter((pod) => pod.static)) : [];
}

/**
 * Static pods and those of DaemonSets, on a node that has shrunk from its `earlier` size and no longer has room for them.
 * Their own state need not show it. A starting kubelet may admit them by the earlier size, which puts the harm off to
 * its next start. And a DaemonSet's new pod that cannot be placed is on no node, as if the DaemonSet had been deleted.
 */
export function crowdedOut(pods: ReadyPod[], facts: Facts, earlier: Allocatable = {}): Harm[] {
  const bound = pods.filter((pod) => pod.static || pod.daemonSet);
  if (bound.length === 0 || !clusterPodsOf(facts)) return [];
  const [now, active] = [clusterNodeOf(facts)?.allocatable ?? {}, activePodsOf(facts)];
  const shrunk: string[] = RESOURCES.filter((name) => Number(now[name]) < Number(earlier[name]));
  const staying = active.filter(isBoundToNode);
  return bound.flatMap((pod): Harm[] => {
    const stays = successorOf(pod, active) !== undefined;
    if (!stays && pod.static) return [];
    const requests = stays ? requestsOf(staying) : [pod.requests, ...requestsOf(active)];
    const lacking = lackingFor(requests, now).find((name) => shrunk.includes(name));
    const what = stays
      ? `may be turned away at the kubelet's next start: the static pods and those of DaemonSets exceed the node's allocatable ${lacking}`
      : `is gone, and its DaemonSet's next pod does not fit into the node's allocatable ${lacking}`;
    return lacking ? [{ pod, kind: 'unready', what }] : [];
  });
}

/** Those that still run on their old manifest. Not every edit makes a new pod, so that is no harm. */
export function yetToBeReplaced(facts: Facts, announced: AffectedPod[] = []): string[] {
  const replaced = announced.filter(({ fate }) => fate === 'replaced');
  const runs = ({ uid }: AffectedPod): boolean => podsOf(facts).some((pod) => pod.uid === uid && pod.sandbox);
  return replaced.filter(runs).map(({ name }) => name);
}

/** Without the cluster's word, a pod that has stopped may just have been deleted, or have finished. */
export function stoppedUnexplained(earlier: ReadyPod[], facts: Facts, announced: AffectedPod[] = []): ReadyPod[] {
  const unexplained = earlier.filter(
    (pod) => !pod.static && !pod.known && !announced.some(({ uid }) => uid === pod.uid),
  );
  if (unexplained.length === 0) return [];
  const [pods, inCluster] = [podsOf(facts), clusterPodsOf(facts)];
  return unexplained.filter((pod) => {
    const now = successorOf(pod, pods);
    return !now?.sandbox?.containers.length && (!inCluster || now?.inCluster);
  });
}
