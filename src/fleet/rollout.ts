// Takes the hosts that have work through it in batches, and stops in time.
import { warning } from '../model/finding.ts';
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
  return surveyed.map(
    (result) =>
      results.get(result.name) ??
      (due(result) ? { name: result.name, status: 'skipped', settings: [], findings: [stopped] } : result),
  );
}
