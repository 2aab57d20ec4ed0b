// Whether a canary pod can be tried. A fault that the node had before the run is no reason to undo it.
import { posix } from 'node:path';
import { nextPodLayout } from '../facts/cgroup-drivers.ts';
import { isRunc } from '../facts/containerd/handlers.ts';
import type { Facts } from '../facts/facts.ts';
import { absolute } from '../facts/file-tree.ts';
import type { Canary } from '../model/plan.ts';
import type { Spec } from '../model/spec.ts';

/** To admit a static pod to a full node, the kubelet evicts another. Pods that have ended count too, to be safe. */
function isFull({ questions, next: { kubelet } }: Facts): boolean {
  const { maxPods, podsPerCore } = kubelet.config.values;
  const byCores = podsPerCore
    ? Number(podsPerCore) * Number(questions.ask('getconf', '_NPROCESSORS_ONLN').text)
    : Infinity;
  const pods = Number(questions.call('count_entries', `${kubelet.rootDirectory}/pods`).text);
  // A count that cannot be read is NaN, and so counts as full.
  return !(pods < Math.min(Number(maxPods), byCores));
}

function obstacle(directory: string | undefined, before: Facts, after: Facts): string | undefined {
  const { kubelet, containerd } = after.next;
  const handler = containerd.handlers.get(containerd.defaultHandler);
  if (kubelet.awaitingJoin) return 'the node has not joined a cluster';
  if (!directory) return 'the kubelet has no staticPodPath';
  if (after.files.stat(directory)?.kind !== 'directory') return `staticPodPath, ${directory}, is not a directory`;
  if (handler && !isRunc(containerd.defaultHandler, handler)) return `the default handler is ${handler.type}`;
  const brokenAllAlong = [before, after].every(
    (facts) => !nextPodLayout(facts) || facts.next.kubelet.hazards.length > 0,
  );
  if (brokenAllAlong) return 'no pod could start before the run either';
  return isFull(after) ? 'the node is full, and the kubelet would evict a pod for it' : undefined;
}

/** Text says why there can be none. */
export function planCanary(spec: Spec, before: Facts, after: Facts): Canary | string | undefined {
  if (spec.verify?.canaryPod === false) return undefined;
  const { values, mainFile = '/' } = after.next.kubelet.config;
  const directory = values.staticPodPath ? absolute(String(values.staticPodPath), posix.dirname(mainFile)) : undefined;
  const { socket, stateDirectory } = after.next.containerd;
  return (
    obstacle(directory, before, after) ?? { manifest: `${directory}/provision-canary.yaml`, socket, stateDirectory }
  );
}
