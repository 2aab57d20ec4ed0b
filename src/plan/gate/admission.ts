// A kubelet that starts admits every running pod again, and fails those that do not fit. No disruption budget holds.

import { rejection } from '../../checks/known/kubelet-rejects-config.ts';
import { clusterNodeOf } from '../../facts/cluster/node.ts';
import { exceeds, REQUESTED } from '../../facts/cluster/pods.ts';
import { cpuRequestsOf } from '../../facts/containerd/sandboxes.ts';
import type { Difference } from '../../facts/differences.ts';
import type { Facts } from '../../facts/facts.ts';
import { type Allocatable, allocatableOf, type Resource } from '../../facts/kubelet/allocatable.ts';
import { activePodsOf, contendingPodsOf, isBoundToNode, namesOf, type Pod } from '../../facts/pods.ts';
import { cpusIn, onlineCpus, podUsageOf } from '../../facts/resources.ts';
import { wildcardToRegExp } from '../../formats/glob.ts';
import { formatAmount } from '../../formats/quantity.ts';
import { nameOf } from '../../kubernetes/kubelet/config-keys.ts';
import { error, type Finding, type Source } from '../../model/finding.ts';
import { type Json, listIn, textIn } from '../../util/json.ts';
import { type Consequences, combined, type Disruption, type Proposal, type Rule } from './proposal.ts';

type Requested = Exclude<Resource, 'pid'>;

function show(resource: Resource, amount: number): string {
  if (resource === 'cpu') return `${Math.round(amount * 1000)}m of cpu`;
  return resource === 'pid' ? `${amount} process ids` : `${formatAmount(amount)} of ${resource}`;
}

function demandOf(facts: Facts, pods: Pod[], resource: Requested): number {
  const ofPod = ({ inCluster, sandbox }: Pod): number => {
    if (resource === 'pods') return 1;
    if (inCluster) return inCluster.requests[resource];
    return resource === 'cpu' ? (cpuRequestsOf(facts).get(sandbox?.id ?? '') ?? 0) : 0;
  };
  return pods.reduce((sum, pod) => sum + ofPod(pod), 0);
}

function leaving(resource: Resource, { amount, keys }: Allocatable): string {
  if (resource === 'pods') return keys[0] === 'maxPods' ? `maxPods ${amount}` : `podsPerCore allows ${amount} pods`;
  return `${show(resource, amount)} is left for pods${keys.length > 0 ? ` after ${keys.join(' and ')}` : ''}`;
}

function demanding(resource: Requested, demand: number, count: number): string {
  const pods = count === 1 ? '1 pod' : `${count} pods`;
  if (resource === 'pods') return `${pods} ${count === 1 ? 'runs' : 'run'}`;
  return `${pods} ${count === 1 ? 'requests' : 'request'} ${show(resource, demand)}`;
}

function changeTo({ keys }: Allocatable, differences: Difference[]): Difference | undefined {
  return differences.find(({ config }) => config && keys.includes(nameOf(config)));
}

function sourceOf(after: Facts, limit: Allocatable, differences: Difference[]): Source | undefined {
  return changeTo(limit, differences)?.source ?? after.next.kubelet.config.sources.get(limit.keys[0] ?? '');
}

function fit({ before, after }: Proposal, differences: Difference[], resource: Requested): Consequences {
  const limit = allocatableOf(after, resource);
  if (!limit) return {};
  const source = sourceOf(after, limit, differences);
  if (limit.amount < 0) {
    const message = `${limit.keys.join(' and ')} hold back ${show(resource, -limit.amount)} more than the node has`;
    return {
      findings: [
        rejection({
          message,
          remedy: `Lower ${limit.keys.map((key) => `kubelet.config.${key}`).join(' or ') || 'the reservations'}.`,
          source,
        }),
      ],
    };
  }
  const pods = activePodsOf(before);
  const demand = demandOf(before, pods, resource);
  if (!exceeds(demand, limit.amount)) {
    // Whether the new kubelet admits against its own figures or the old Node's is a race.
    const posted = clusterNodeOf(before)?.allocatable[resource] ?? Infinity;
    const allowed = resource === 'pods' ? `${posted} pods` : show(resource, posted);
    const reason = `the Node still allows only ${allowed}, which a starting kubelet may go by, and that is too little for its pods`;
    return exceeds(demandOf(before, contendingPodsOf(before), resource), posted)
      ? { disruptions: [{ reason, pods, source }] }
      : {};
  }
  const needs = demanding(resource, demand, pods.length);
  const disruptions = [{ reason: `${leaving(resource, limit)}, and ${needs}`, pods, source }];
  const staying = pods.filter(isBoundToNode);
  const afterDrain = demandOf(before, staying, resource);
  if (!exceeds(afterDrain, limit.amount) || !changeTo(limit, differences)) return { disruptions };
  const refusal = error('pods-would-not-fit', {
    message: `Even the static pods and those of DaemonSets, which a drain leaves, would not fit: ${leaving(resource, limit)}, and ${demanding(resource, afterDrain, staying.length)}.`,
    evidence: namesOf(staying),
    remedy: `${resource === 'pods' ? 'Raise' : 'Lower'} ${limit.keys.map((key) => `kubelet.config.${key}`).join(' or ')} until these pods fit.`,
    source,
  });
  return { disruptions, findings: [refusal] };
}

/** These two also limit the cgroup of all pods, so what the pods really use has to fit as well. */
function usage({ before, after }: Proposal, differences: Difference[], resource: 'memory' | 'pid'): Disruption[] {
  const [limit, used] = [allocatableOf(after, resource), podUsageOf(before)[resource] ?? 0];
  const change = limit && changeTo(limit, differences);
  if (!limit || !change || used <= limit.amount) return [];
  const reason = `${leaving(resource, limit)}, and the pods use ${show(resource, used)}`;
  return [{ reason, pods: activePodsOf(before), source: change.source }];
}

export const unsafeSysctls: Rule = ({ before }, [change]) => {
  if (!change) return {};
  const allows = (patterns: Json | undefined, sysctl: string): boolean =>
    listIn(patterns, []).some((pattern) => wildcardToRegExp(String(pattern)).test(sysctl.replaceAll('/', '.')));
  const lost = ({ inCluster }: Pod): string[] =>
    inCluster?.sysctls.filter((sysctl) => allows(change.from, sysctl) && !allows(change.to, sysctl)) ?? [];
  const pods = activePodsOf(before).filter((pod) => lost(pod).length > 0);
  const reason = `allowedUnsafeSysctls no longer has ${[...new Set(pods.flatMap(lost))].join(', ')}, which running pods set`;
  return { disruptions: [{ reason, pods, source: change.source }] };
};

function misplacedPods({ before }: Proposal): Disruption {
  return {
    reason: 'the Node no longer has the labels that some of its pods ask for, and a kubelet that starts fails those',
    pods: activePodsOf(before).filter(({ inCluster }) => inCluster?.misplaced),
  };
}

function absentCpus({ after }: Proposal): Finding[] {
  const { values, sources } = after.next.kubelet.config;
  const reserved = textIn(values, ['reservedSystemCPUs']);
  const online = reserved ? onlineCpus(after) : undefined;
  if (!online || cpusIn(reserved).every((cpu) => online.includes(cpu))) return [];
  return [
    rejection({
      message: `reservedSystemCPUs is ${reserved}, and the node has the CPUs ${online[0]} to ${online.at(-1)}`,
      remedy: 'Set kubelet.config.reservedSystemCPUs to CPUs in that range.',
      source: sources.get('reservedSystemCPUs'),
    }),
  ];
}

export const admission: Rule = (proposal, differences) =>
  combined([
    { findings: absentCpus(proposal) },
    ...(['pods', ...REQUESTED] as const).map((resource) => fit(proposal, differences, resource)),
    { disruptions: (['memory', 'pid'] as const).flatMap((resource) => usage(proposal, differences, resource)) },
    { disruptions: [misplacedPods(proposal)] },
  ]);
