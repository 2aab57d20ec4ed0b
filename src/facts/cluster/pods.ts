// The pods that the cluster has bound to this node.
import { parseQuantity } from '../../formats/quantity.ts';
import { getIn, type Json, listIn, textIn } from '../../util/json.ts';
import type { Facts } from '../facts.ts';
import { askApiServer } from './api.ts';
import { type ClusterNode, clusterNodeOf } from './node.ts';
import { suitsNode } from './placement.ts';

export const REQUESTED = ['cpu', 'memory', 'ephemeral-storage'] as const;
export type Requests = Record<(typeof REQUESTED)[number], number>;

/** Sums of fractions of a CPU are not exact. */
export const exceeds = (demand: number, limit: number): boolean => demand > limit + 1e-6;

export interface ClusterPod {
  /** For a mirror pod, that of its static pod. */
  uid: string;
  /** With its namespace. */
  name: string;
  static: boolean;
  /** The UID of the DaemonSet that owns it. */
  daemonSet?: string;
  phase: string;
  /** Set where the kubelet has failed the pod itself, such as `Evicted` or `OutOfcpu`. */
  reason: string;
  ready: boolean;
  terminating: boolean;
  /** It may end by itself, as a Job's does. */
  finite: boolean;
  restarts: number;
  /** A container's last run ended in an error of its own, and not by a signal from outside. */
  crashed: boolean;
  /** A container's last run was ended from outside, and the pod has no probe that could have done that. */
  killed: boolean;
  /** How long the shortest of its containers' last runs took. Infinity where none has ended. */
  lastRunSeconds: number;
  hasReadinessProbe: boolean;
  /** The Node no longer has the labels that it asks for. */
  misplaced: boolean;
  requests: Requests;
  sysctls: string[];
  /** The feature gates without which the kubelet would not admit it. */
  gates: string[];
}

/** By SIGKILL, by SIGTERM, and unseen, as when its shim or the machine goes. */
const ENDED_FROM_OUTSIDE = [137, 143, 255];

const isSidecar = (container: Json): boolean => getIn(container, ['restartPolicy']) === 'Always';

/** As the kubelet counts it: init containers run one at a time, beside the sidecars that started before them. */
function requestOf(spec: Json | undefined, resource: string): number {
  const amount = (holder: Json | undefined, ...path: string[]): number =>
    parseQuantity(textIn(holder, [...path, resource])) ?? 0;
  let [sidecars, whileStarting] = [0, 0];
  for (const container of listIn(spec, ['initContainers'])) {
    const own = amount(container, 'resources', 'requests');
    whileStarting = Math.max(whileStarting, sidecars + own);
    if (isSidecar(container)) sidecars += own;
  }
  const containers = listIn(spec, ['containers']).map((container) => amount(container, 'resources', 'requests'));
  const whileRunning = containers.reduce((sum, own) => sum + own, sidecars);
  return (amount(spec, 'resources', 'requests') || Math.max(whileStarting, whileRunning)) + amount(spec, 'overhead');
}

function gatesNeededBy(spec: Json | undefined): string[] {
  const needs = {
    SidecarContainers: listIn(spec, ['initContainers']).some(isSidecar),
    UserNamespacesSupport: getIn(spec, ['hostUsers']) === false,
    PodLevelResources: getIn(spec, ['resources']) !== undefined,
  };
  return Object.entries(needs).flatMap(([gate, needed]) => (needed ? gate : []));
}

function endedInOwnError(status: Json): boolean {
  const last = getIn(status, ['lastState', 'terminated']);
  const code = Number(getIn(last, ['exitCode']));
  return (code > 0 && !ENDED_FROM_OUTSIDE.includes(code)) || getIn(last, ['reason']) === 'OOMKilled';
}

function wasKilled(status: Json): boolean {
  const code = Number(getIn(status, ['lastState', 'terminated', 'exitCode']));
  return ENDED_FROM_OUTSIDE.includes(code) && !endedInOwnError(status);
}

function lastRunSeconds(status: Json): number {
  const timeOf = (event: string): number => Date.parse(textIn(status, ['lastState', 'terminated', event]));
  const seconds = (timeOf('finishedAt') - timeOf('startedAt')) / 1000;
  return Number.isNaN(seconds) ? Infinity : seconds;
}

function clusterPodIn(pod: Json, node: ClusterNode): ClusterPod {
  const [metadata, spec, status] = ['metadata', 'spec', 'status'].map((part) => getIn(pod, [part]));
  const mirrored = textIn(metadata, ['annotations', 'kubernetes.io/config.mirror']);
  const daemonSet = listIn(metadata, ['ownerReferences']).find((owner) => getIn(owner, ['kind']) === 'DaemonSet');
  const hasProbe = (kind: string): boolean =>
    listIn(spec, ['containers']).some((container) => getIn(container, [kind]));
  const statuses = [...listIn(status, ['initContainerStatuses']), ...listIn(status, ['containerStatuses'])];
  return {
    uid: mirrored || textIn(metadata, ['uid']),
    name: `${textIn(metadata, ['namespace'])}/${textIn(metadata, ['name'])}`,
    static: mirrored !== '',
    daemonSet: daemonSet ? textIn(daemonSet, ['uid']) : undefined,
    phase: textIn(status, ['phase']),
    reason: textIn(status, ['reason']),
    ready: listIn(status, ['conditions']).some(
      (condition) => getIn(condition, ['type']) === 'Ready' && getIn(condition, ['status']) === 'True',
    ),
    terminating: getIn(metadata, ['deletionTimestamp']) !== undefined,
    finite: ['Never', 'OnFailure'].includes(textIn(spec, ['restartPolicy'])),
    restarts: statuses.reduce((sum: number, container) => sum + Number(getIn(container, ['restartCount']) ?? 0), 0),
    crashed: statuses.some(endedInOwnError),
    killed: statuses.some(wasKilled) && !hasProbe('livenessProbe') && !hasProbe('startupProbe'),
    lastRunSeconds: Math.min(...statuses.map(lastRunSeconds)),
    misplaced: !suitsNode(spec, node),
    hasReadinessProbe: hasProbe('readinessProbe'),
    requests: Object.fromEntries(REQUESTED.map((resource) => [resource, requestOf(spec, resource)])) as Requests,
    sysctls: listIn(spec, ['securityContext', 'sysctls']).map((sysctl) => textIn(sysctl, ['name'])),
    gates: gatesNeededBy(spec),
  };
}

/** Undefined where the kubelet is in no cluster, or the cluster cannot be asked. */
export function clusterPodsOf(facts: Facts): ClusterPod[] | undefined {
  // An API server that does not answer is waited for only once.
  const node = clusterNodeOf(facts);
  if (!node) return undefined;
  const reply = askApiServer(facts, (name) => `/api/v1/pods?fieldSelector=spec.nodeName%3D${name}`);
  return reply?.status === 200 ? listIn(reply.json, ['items']).map((pod) => clusterPodIn(pod, node)) : undefined;
}
