// Takes the hosts that have work through it in batches, and stops in time.
import { type Finding, warning } from '../model/finding.ts';
import type { HostResult, Status } from '../model/result.ts';
import type { Host } from '../model/spec.ts';
import { Batches, type Member } from './batches.ts';

/** Nothing was changed, so these neither stop a rollout nor count as its canary. */
const IDLE: Status[] = ['ok', 'skipped'];
const COMMITTED: Status[] = ['changed', 'awaiting-join', 'awaiting-reboot'];

export type RunBatch = (
  hosts: Host[],
  mayBegin: () => boolean,
  onEnd: (result: HostResult) => void,
) => Promise<unknown>;

/** A host that cannot be read may be a control-plane node that is down. A change to a second one could cost the quorum. */
function heldBack(member: Host & Member, unreachable: Host[]): Finding | undefined {
  const peer = unreachable.find(({ groups }) => groups.join() === member.groups.join());
  if (!member.controlPlane || !peer) return undefined;
  return warning('control-plane-unsure', {
    message: `This is a control-plane node, and ${peer.name}, which may be another, cannot be reached.`,
    remedy: `Bring ${peer.name} back, or leave it out with --limit.`,
  });
}

const skipped = (name: string, reason: Finding): HostResult => ({
  name,
  status: 'skipped',
  settings: [],
  findings: [reason],
});

/** `surveyed` has a result for each of `hosts`. Those of the hosts that are `due` are replaced. */
export async function rollOut(
  hosts: Host[],
  surveyed: HostResult[],
  due: (result: HostResult) => boolean,
  run: RunBatch,
): Promise<HostResult[]> {
  const members = hosts.map((host, index) => ({ ...host, controlPlane: surveyed[index]?.machine?.controlPlane }));
  const batches = new Batches(members);
  const maxFailures = hosts[0]?.rollout.maxFailures ?? 0;
  const results = new Map<string, HostResult>();
  const [changed, failed]: [Member[], string[]] = [[], []];
  const mayBegin = (): boolean => failed.length <= maxFailures;

  let waiting = members.filter((_, index) => due(surveyed[index] as HostResult));
  const unreachable = hosts.filter((_, index) => surveyed[index]?.status === 'unreachable');
  for (const member of waiting) {
    const reason = heldBack(member, unreachable);
    if (reason) results.set(member.name, skipped(member.name, reason));
  }
  waiting = waiting.filter(({ name }) => !results.has(name));
  while (waiting.length > 0 && mayBegin()) {
    const batch = new Set(batches.next(waiting, changed));
    waiting = waiting.filter((host) => !batch.has(host));
    await run([...batch], mayBegin, (result) => {
      results.set(result.name, result);
      if (COMMITTED.includes(result.status)) changed.push(...[...batch].filter(({ name }) => name === result.name));
      else if (!IDLE.includes(result.status)) failed.push(result.name);
    });
  }

  const stopped = warning('rollout-stopped', {
    message: `The rollout stopped over ${failed.join(', ')}.`,
    remedy: 'Mend that, and run the command again. rollout.maxFailures lets it go on.',
  });
  return surveyed.map((result) => results.get(result.name) ?? (due(result) ? skipped(result.name, stopped) : result));
}
