// One reading of a node's health, and what is worse than in an earlier one. No writes.

import { controlPlaneFaults } from '../../checks/control-plane.ts';
import { DAEMON_CHECKS, RUNTIME_STARTS } from '../../checks/daemons.ts';
import { cutOffFromCluster } from '../../checks/known/cluster-not-checked.ts';
import { kubeletCannotStart } from '../../checks/known/kubelet-cannot-start.ts';
import { nodeKubeletSilent } from '../../checks/known/node-kubelet-silent.ts';
import { nodeNotReady } from '../../checks/known/node-not-ready.ts';
import { nodeServiceDown } from '../../checks/known/node-service-down.ts';
import { nodeUnderPressure, pressuresBeyond } from '../../checks/known/node-under-pressure.ts';
import { podNetworkNotReady } from '../../checks/known/pod-network-not-ready.ts';
import { type ControlPlane, controlPlaneOf, isEtcdDown, otherEtcdMembers } from '../../facts/cluster/control-plane.ts';
import { type ClusterNode, clusterNodeOf, type Pressure } from '../../facts/cluster/node.ts';
import { clusterPodsOf } from '../../facts/cluster/pods.ts';
import type { MachineFacts } from '../../facts/facts.ts';
import { hasParts, runsOthersPods } from '../../facts/facts.ts';
import { PARTS } from '../../facts/parts.ts';
import { error, type Finding, isError } from '../../model/finding.ts';
import type { AffectedPod } from '../../model/plan.ts';
import type { NodeCondition } from '../../model/result.ts';
import { crowdedOut, type Harm, harmsTo, type ReadyPod, readyPodsOf, staticPodsWithoutRoom } from './pods.ts';

const ON_THE_NODE = [
  ...DAEMON_CHECKS,
  ...RUNTIME_STARTS,
  kubeletCannotStart,
  podNetworkNotReady,
  nodeServiceDown,
  nodeKubeletSilent,
];

/** Plain data, so that it can outlast a reboot. */
export interface Health {
  /** The ids of what is wrong already. */
  faults: string[];
  /** The kubelet's invocation, which tells a restart. */
  kubelet: string;
  /** Absent where the cluster cannot be asked, and where a daemon is down, so that its view is out of date. */
  node?: { ready: boolean; pressures: Pressure[]; allocatable?: ClusterNode['allocatable'] };
  pods: ReadyPod[];
  /** By name. A kubelet that goes by the Node as it is may turn any of them away. */
  staticPodsWithoutRoom?: string[];
  controlPlane: ControlPlane;
  /** Whether a new login works. Absent where none can be tried. */
  login?: boolean;
}

function faultsOf(facts: MachineFacts, controlPlane?: ControlPlane): Finding[] {
  return [...ON_THE_NODE.flatMap((find) => find(facts)), ...controlPlaneFaults(facts, controlPlane)];
}

export function readHealth(facts: MachineFacts): Health {
  const faults = faultsOf(facts).map(({ id }) => id);
  if (!hasParts(facts, PARTS)) {
    // A kubelet that was not asked has not answered either.
    const unasked = runsOthersPods(facts) ? [] : [nodeKubeletSilent.id];
    return { faults: [...faults, ...unasked], kubelet: '', pods: [], controlPlane: {} };
  }
  const daemonsWork = DAEMON_CHECKS.every((find) => find(facts).length === 0);
  const node = daemonsWork ? clusterNodeOf(facts) : undefined;
  return {
    faults,
    kubelet: facts.system.kubelet.invocation,
    // The Node learns of a broken network only some seconds after the runtime does.
    node: node && {
      ready: node.ready === 'True' && !facts.containerd.cri?.networkFault,
      pressures: node.pressures,
      allocatable: node.allocatable,
    },
    pods: daemonsWork && !facts.next.kubelet.awaitingJoin ? readyPodsOf(facts) : [],
    staticPodsWithoutRoom: node && staticPodsWithoutRoom(facts, node.allocatable),
    controlPlane: controlPlaneOf(facts),
  };
}

export function conditionOf(facts: MachineFacts): NodeCondition {
  const faults = [...faultsOf(facts), ...nodeNotReady(facts), ...nodeUnderPressure(facts)];
  if (!hasParts(facts, PARTS)) return { unhealthy: faults.some(isError), seesCluster: false, knowsEtcd: false };
  const { etcd } = controlPlaneOf(facts);
  return {
    unhealthy: faults.length > 0,
    seesCluster: clusterNodeOf(facts) !== undefined,
    knowsEtcd: etcd !== undefined && (isEtcdDown(facts, etcd) || otherEtcdMembers(facts, etcd) !== undefined),
  };
}

export function newPressures({ node: earlier }: Health, facts: MachineFacts): Finding[] {
  return earlier && hasParts(facts, PARTS) ? pressuresBeyond(facts, earlier.pressures) : [];
}

/** Of the daemons, the control plane and the Node. */
export function newFaults(earlier: Health, facts: MachineFacts): Finding[] {
  const faults = faultsOf(facts, earlier.controlPlane)
    .filter(({ id }) => !earlier.faults.includes(id))
    .map((fault): Finding => ({ ...fault, severity: 'error' }));
  if (!earlier.node || !hasParts(facts, PARTS)) return faults;
  const answers = earlier.pods.some(({ known }) => known) ? clusterPodsOf(facts) : clusterNodeOf(facts);
  if (!answers) return faults.length > 0 ? faults : cutOffFromCluster(facts);
  return [...faults, ...(earlier.node.ready ? nodeNotReady(facts) : []), ...newPressures(earlier, facts)];
}

export function newHarms({ pods, node }: Health, facts: MachineFacts, announced?: AffectedPod[]): Harm[] {
  if (!hasParts(facts, PARTS)) return [];
  const evictsAnyway = (node?.pressures.length ?? 0) > 0;
  const harms = harmsTo(pods, facts, announced).filter(({ kind }) => !(evictsAnyway && kind === 'failed'));
  const unharmed = pods.filter((pod) => !harms.some((harm) => harm.pod === pod));
  return [...harms, ...crowdedOut(unharmed, facts, node?.allocatable)];
}

export const describeHarm = ({ pod, what }: Harm): string => `${pod.name} ${what}`;

export function podsHarmed(harms: Harm[]): Finding[] {
  if (harms.length === 0) return [];
  const waited = harms.every(({ kind }) => kind === 'unready') ? ' If they are only slow, raise timeouts.verify.' : '';
  return [
    error('pods-harmed', {
      message: `${harms.length === 1 ? 'A pod that was ready before the run is' : `${harms.length} pods that were ready before the run are`} worse off.`,
      evidence: harms.map(describeHarm),
      remedy: `See \`kubectl describe pod\` for the cause.${waited}`,
    }),
  ];
}
