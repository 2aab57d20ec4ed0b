// Which pods a run answers for, and what has become of them.
import { clusterPodsOf } from '../../facts/cluster/pods.ts';
import type { Facts } from '../../facts/facts.ts';
import { type Pod, podsOf } from '../../facts/pods.ts';
import type { AffectedPod } from '../../model/plan.ts';

/** After this long without a crash the kubelet, too, forgets the earlier ones. */
const SETTLED_SECONDS = 600;
const MANY_RESTARTS = 3;

/** A pod that was ready before the run. */
export interface ReadyPod {
  uid: string;
  name: string;
  static: boolean;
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

function isCrashing({ questions }: Facts, { sandbox, inCluster }: Pod): boolean {
  return (sandbox?.containers ?? []).some(
    ({ restarts, createdAt }) =>
      (restarts >= MANY_RESTARTS || (restarts > 0 && inCluster?.crashed)) &&
      Number(questions.ask('date', '+%s').text) - createdAt < SETTLED_SECONDS,
  );
}

export function readyPodsOf(facts: Facts): ReadyPod[] {
  return podsOf(facts).flatMap((pod) => {
    const { uid, name, sandbox, inCluster } = pod;
    if (!sandbox?.containers.length || (inCluster && (!inCluster.ready || inCluster.terminating))) return [];
    return {
      uid,
      name,
      static: pod.static,
      sandbox: sandbox.id,
      containers: sandbox.containers.map((container) => container.name),
      restarts: restartsOf(pod),
      crashing: isCrashing(facts, pod),
      known: inCluster !== undefined,
    };
  });
}

function runsAgain(old: ReadyPod, now: Pod | undefined): boolean {
  const running = now?.sandbox?.containers.map(({ name }) => name) ?? [];
  // Under a new manifest, the containers may have other names.
  const all = now?.uid === old.uid ? old.containers.every((name) => running.includes(name)) : running.length > 0;
  return all && now?.inCluster?.ready !== false;
}

function harmTo(old: ReadyPod, now: Pod | undefined, mayRestart: boolean): Omit<Harm, 'pod'> | undefined {
  const { inCluster } = now ?? {};
  if (!old.static) {
    if (!inCluster || inCluster.terminating) return undefined;
    const byKubelet = inCluster.reason !== '' && inCluster.reason !== 'DeadlineExceeded';
    if (inCluster.phase === 'Failed' && (byKubelet || !inCluster.finite))
      return { kind: 'failed', what: `has failed${inCluster.reason && `: ${inCluster.reason}`}` };
    if (inCluster.finite) return undefined;
  }
  if (old.crashing) return now?.sandbox || !old.static ? undefined : { kind: 'unready', what: 'does not run' };
  if (!now || !runsAgain(old, now)) return { kind: 'unready', what: now?.sandbox ? 'is not ready' : 'does not run' };
  const restarts = restartsOf(now) - old.restarts;
  // On a busy node some workload always crashes once in a while, by an error of its own.
  const undisturbed = now.sandbox?.id === old.sandbox && (restarts <= 0 || (restarts === 1 && inCluster?.crashed));
  return mayRestart || undisturbed ? undefined : { kind: 'restarted', what: 'was restarted' };
}

/** A static pod is known by its name, since its UID changes with its manifest. */
function successorOf(old: ReadyPod, pods: Pod[]): Pod | undefined {
  const candidates = pods.filter(({ uid, name }) => uid === old.uid || (old.static && name === old.name));
  return candidates.find(({ sandbox }) => sandbox) ?? candidates[0];
}

/** To the pods that the cluster still wants here. What the plan has `announced` is no harm. */
export function harmsTo(earlier: ReadyPod[], facts: Facts, announced: AffectedPod[] = []): Harm[] {
  const pods = podsOf(facts);
  return earlier.flatMap((pod) => {
    const fate = announced.find(({ uid }) => uid === pod.uid)?.fate;
    if (fate === 'removed' || (!pod.static && (fate || !pod.known))) return [];
    const harm = harmTo(pod, successorOf(pod, pods), fate === 'restarted');
    return harm ? { pod, ...harm } : [];
  });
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
