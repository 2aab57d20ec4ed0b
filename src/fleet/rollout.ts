// Takes the hosts that have work through it in batches, and stops in time.
import { withWaivers } from '../checks/diagnose.ts';
import { type Finding, isError, warning } from '../model/finding.ts';
import type { HostResult, NodeCondition, Status } from '../model/result.ts';
import { endedEarly } from '../model/result.ts';
import type { Host } from '../model/spec.ts';
import { Batches, type RolloutHost } from './batches.ts';
import type { Preview } from './plan-kinds.ts';
import { conditionIn, planKinds } from './plan-kinds.ts';

/** Nothing was changed, so these neither stop a rollout nor count as its canary. */
const IDLE: Status[] = ['ok', 'skipped'];
const COMMITTED: Status[] = ['changed', 'awaiting-join', 'awaiting-reboot'];

export type RunBatch = (
  hosts: Host[],
  mayBegin: () => boolean,
  onEnd: (result: HostResult) => void,
  title: string,
) => Promise<unknown>;

type Participant = Host & RolloutHost & { condition?: NodeCondition };

/** The gate has held it back for another etcd member, which this very rollout may repair. */
export function waitsForQuorum({ status, findings }: HostResult): boolean {
  return status === 'skipped' && findings.some((finding) => finding.id === 'control-plane-unsure' && isError(finding));
}

/** Where etcd cannot say who its members are, a host that cannot be read may be one, and be down. */
function heldBack({ controlPlane, condition, groups, spec }: Participant, unreachable: Host[]): Finding | undefined {
  const peer = unreachable.find((other) =>
    groups.length + other.groups.length === 0 ? true : other.groups.some((group) => groups.includes(group)),
  );
  if (!controlPlane || condition?.knowsEtcd || !peer) return undefined;
  const finding = warning('control-plane-unsure', {
    message: `This is a control-plane node, and ${peer.name}, which may also be one, cannot be reached.`,
    remedy: `Bring ${peer.name} back, or leave it out with --limit.`,
  });
  return withWaivers([finding], spec).find(({ waived }) => waived === undefined);
}

function noRoom(unavailable: RolloutHost[]): Finding {
  return warning('too-many-unavailable', {
    message: `rollout.batch leaves no room for a drain, since these hosts are NotReady or cordoned already: ${unavailable.map(({ name }) => name).join(', ')}.`,
    remedy: 'Bring them back into service, raise rollout.batch, or leave them out with --limit.',
  });
}

function stoppedOver(failed: RolloutHost[]): Finding {
  const goOn = failed.some(({ controlPlane }) => controlPlane)
    ? 'No failure is allowed in the control plane.'
    : 'To continue past failed hosts, raise rollout.maxFailures.';
  return warning('rollout-stopped', {
    message: `The rollout stopped because ${failed.map(({ name }) => name).join(', ')} failed.`,
    remedy: `Fix the findings of those hosts, and run the command again. ${goOn}`,
  });
}

/** Canaries have no `number`. */
function titleOf(batch: RolloutHost[], number: number | undefined, waiting: number, changed: RolloutHost[]): string {
  const names = batch.map(({ name }) => name).join(', ');
  const rest = waiting === 0 ? 'No host is left' : waiting === 1 ? '1 host waits' : `${waiting} hosts wait`;
  if (number !== undefined) return `Batch ${number} is ${names}. ${rest}.`;
  const isOtherPlan = changed.length > 0 && !changed.some(({ kind }) => kind === batch[0]?.kind);
  const [subject, verb] = batch.length === 1 ? ['The canary', 'is'] : ['The canaries', 'are'];
  return `${subject}${isOtherPlan ? ' for a different plan' : ''} ${verb} ${names}. ${rest}.`;
}

const skipped = (name: string, reason: Finding): HostResult => ({ name, ...endedEarly('skipped', [reason]) });

function participants(hosts: Host[], previews: HostResult<Preview>[]): Participant[] {
  const kinds = planKinds(previews);
  return hosts.map((host, index) => ({
    ...host,
    controlPlane: previews[index]?.machine?.controlPlane || conditionIn(previews[index])?.knowsEtcd,
    condition: conditionIn(previews[index]),
    kind: kinds[index]?.kind,
    drains: host.rollout.drain && kinds[index]?.disruptive,
  }));
}

/** A well worker is the better canary. In the control plane the others have to wait for the one that is down. */
function turnOf({ controlPlane, condition }: Participant): number {
  return Number(Boolean(condition?.unhealthy) !== Boolean(controlPlane));
}

/**
 * `previews` has a result for each of `hosts`. Those of the hosts that are `due` are replaced. `findUnavailable` gives
 * the names of the hosts that are NotReady or cordoned.
 */
export async function rollOut(
  hosts: Host[],
  previews: HostResult<Preview>[],
  due: (preview: HostResult<Preview>) => boolean,
  run: RunBatch,
  findUnavailable: () => Promise<Set<string>>,
): Promise<HostResult[]> {
  const members = participants(hosts, previews);
  const batches = new Batches(members);
  const maxFailures = hosts[0]?.rollout.maxFailures ?? 0;
  const results = new Map<string, HostResult>();
  const [changed, failed]: [RolloutHost[], RolloutHost[]] = [[], []];
  const mayBegin = (): boolean => failed.length <= maxFailures && !failed.some(({ controlPlane }) => controlPlane);

  let waiting = members
    .filter((_, index) => due(previews[index] as HostResult<Preview>))
    .sort((a, b) => turnOf(a) - turnOf(b));
  const unreachable = hosts.filter((_, index) => previews[index]?.status === 'unreachable');
  for (const member of waiting) {
    const reason = heldBack(member, unreachable);
    if (reason) results.set(member.name, skipped(member.name, reason));
  }
  waiting = waiting.filter(({ name }) => !results.has(name));
  const held: Participant[] = [];
  let batchNumber = 0;
  while (waiting.length > 0 && mayBegin()) {
    const unavailable = waiting.some(({ drains }) => drains) ? await findUnavailable() : new Set<string>();
    const batch = batches.next(waiting, changed, unavailable);
    if (batch.length === 0) {
      const reason = noRoom(members.filter(({ name }) => unavailable.has(name)));
      for (const { name } of waiting) results.set(name, skipped(name, reason));
      break;
    }
    waiting = waiting.filter((host) => !batch.includes(host));
    const isCanary = batches.hasCanary(batch, changed);
    if (!isCanary) batchNumber++;
    const onEnd = (result: HostResult): void => {
      const member = batch.find(({ name }) => name === result.name) as Participant;
      results.set(result.name, result);
      if (waitsForQuorum(result)) held.push(member);
      else if (!IDLE.includes(result.status)) (COMMITTED.includes(result.status) ? changed : failed).push(member);
      // That may have been the member that they were waiting for.
      if (COMMITTED.includes(result.status)) waiting.push(...held.splice(0));
    };
    await run(batch, mayBegin, onEnd, titleOf(batch, isCanary ? undefined : batchNumber, waiting.length, changed));
  }
  return previews.map(
    (result) => results.get(result.name) ?? (due(result) ? skipped(result.name, stoppedOver(failed)) : result),
  );
}
