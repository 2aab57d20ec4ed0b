// The node's pods: what the runtime runs, joined by UID with what the cluster wants here.
import { type ClusterPod, clusterPodsOf } from './cluster/pods.ts';
import { type Sandbox, sandboxesOf } from './containerd/sandboxes.ts';
import type { Facts } from './facts.ts';

export interface Pod {
  uid: string;
  /** With its namespace. */
  name: string;
  static: boolean;
  /** Absent while it does not run. */
  sandbox?: Sandbox;
  /** Absent where the cluster does not have it, or cannot be asked. */
  inCluster?: ClusterPod;
}

/** Sorted by name. */
export function podsOf(facts: Facts): Pod[] {
  const pods = new Map<string, Pod>();
  const add = ({ uid, name, static: isStatic }: Sandbox | ClusterPod, part: Partial<Pod>): void =>
    void pods.set(uid, { uid, name, static: isStatic, ...pods.get(uid), ...part });
  for (const sandbox of sandboxesOf(facts) ?? []) add(sandbox, { sandbox });
  for (const inCluster of clusterPodsOf(facts) ?? []) add(inCluster, { inCluster });
  return [...pods.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Those that a kubelet would admit again when it starts. */
export function activePodsOf(facts: Facts): Pod[] {
  return podsOf(facts).filter(({ static: isStatic, sandbox, inCluster }) =>
    // A mirror pod can outlive its static pod.
    isStatic || !inCluster ? sandbox : !inCluster.terminating && !['Succeeded', 'Failed'].includes(inCluster.phase),
  );
}

/** With the static pods that do not run. A kubelet that has turned one away tries it again only when it starts. */
export function contendingPodsOf(facts: Facts): Pod[] {
  return [...activePodsOf(facts), ...podsOf(facts).filter((pod) => pod.static && !pod.sandbox)];
}

/** A drain leaves these, and they have no other node to go to. */
export const isBoundToNode = (pod: Pod): boolean => pod.static || pod.inCluster?.daemonSet !== undefined;

export function namesOf(pods: Pick<Pod, 'name'>[]): string[] {
  return pods.map(({ name }) => name);
}
