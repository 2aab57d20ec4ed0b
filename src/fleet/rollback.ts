// A run has one id across the fleet, so the run to undo is chosen from all the journals, not by each host.
import { TASKS, type Task } from '../engine/host.ts';
import { rollback } from '../engine/rollback.ts';
import { lastChange, type RollbackTarget } from '../engine/rollback-runs.ts';
import { error, warning } from '../model/finding.ts';
import type { HostResult, Outcome } from '../model/result.ts';
import type { Host } from '../model/spec.ts';

type Standstill = Pick<Outcome, 'status' | 'findings'>;

/** Or the outcome for all the hosts that could be read. */
export function chooseTarget(histories: HostResult[], to: string | undefined): RollbackTarget | Standstill {
  const journals = histories.flatMap(({ journal }) => journal ?? []);
  if (to !== undefined) {
    if (journals.some(({ runs }) => runs.some(({ id }) => id === to))) return { keep: to };
    const problem = {
      message: `None of these hosts has a run ${to}.`,
      remedy: 'Name one that `provision history` lists.',
    };
    return { status: 'refused', findings: [error('run-unknown', problem)] };
  }
  const unread = histories.find(({ journal }) => !journal);
  if (unread) {
    const message = `${unread.name} could not be read, so it is not known which run was the last.`;
    return {
      status: 'skipped',
      findings: [error('last-run-unknown', { message, remedy: 'Pass --to, or leave that host out with --limit.' })],
    };
  }
  const last = journals
    .flatMap((journal) => lastChange(journal)?.id ?? [])
    .sort()
    .at(-1);
  if (last) return { undo: last };
  const problem = { message: 'The journal has no run left to undo.', remedy: 'See `provision history`.' };
  return { status: 'ok', findings: [warning('nothing-to-roll-back', problem)] };
}

export async function rollbackOnFleet(
  hosts: Host[],
  to: string | undefined,
  onHosts: (task: Task, hosts: Host[]) => Promise<HostResult[]>,
): Promise<HostResult[]> {
  const histories = await onHosts(TASKS.history, hosts);
  const target = chooseTarget(histories, to);
  if ('status' in target)
    return histories.map(({ journal, ...result }) => (journal ? { ...result, ...target } : result));
  const readable = hosts.filter((_, index) => histories[index]?.journal);
  const results = new Map(
    (await onHosts((context) => rollback(context, target), readable)).map((result) => [result.name, result]),
  );
  return histories.map((history) => results.get(history.name) ?? history);
}
