// A run has one id across the fleet, so the run to undo is chosen from all the journals, not by each host.
import { planOfRollback, rollback } from '../commands/rollback.ts';
import type { Task } from '../commands/task.ts';
import { error, type Finding, Refusal, warning } from '../model/finding.ts';
import { changedSomething, type Journal } from '../model/journal.ts';
import type { HostResult, Outcome, RollbackPreview } from '../model/result.ts';
import { endedEarly } from '../model/result.ts';
import { lastChange, type RollbackTarget, runsToUndo } from '../plan/rollback-runs.ts';
import type { Preview } from './plan-kinds.ts';

type Previewed = HostResult<RollbackPreview>;

const journalsIn = (previews: Previewed[]): Journal[] =>
  previews.flatMap((preview) => (preview.kind === 'findings' ? [] : preview.journal));

/** Or the outcome for all the hosts that could be read. */
export function chooseTarget(previews: Previewed[], to: string | undefined): RollbackTarget | Outcome {
  const journals = journalsIn(previews);
  if (to !== undefined) {
    if (journals.some(({ runs, damaged = [] }) => [...runs, ...damaged].some(({ id }) => id === to)))
      return { keep: to };
    const problem = {
      message: `None of these hosts has a run ${to}.`,
      remedy: 'Name one that `provision history` lists.',
    };
    return { status: 'refused', findings: [error('run-unknown', problem)] };
  }
  const unread = previews.find(({ kind }) => kind === 'findings');
  if (unread) {
    const message = `${unread.name} could not be read, so it is not known which run was the last.`;
    return {
      status: 'skipped',
      findings: [error('last-run-unknown', { message, remedy: 'Pass --to, or leave that host out with --limit.' })],
    };
  }
  const last = journals
    .flatMap((journal) => lastChange(journal) ?? [])
    .sort()
    .at(-1);
  if (last) return { undo: last };
  const problem = { message: 'The journal has no run left to undo.', remedy: 'See `provision history`.' };
  return { status: 'ok', findings: [warning('nothing-to-roll-back', problem)] };
}

/** `rollOut` runs a task on the hosts that are due. */
export async function rollbackOnFleet(
  previews: Previewed[],
  { to, dryRun }: { to?: string; dryRun?: boolean },
  rollOut: (task: Task, due: (preview: HostResult<Preview>) => boolean) => Promise<HostResult[]>,
): Promise<HostResult[]> {
  const target = chooseTarget(previews, to);
  if ('status' in target)
    return previews.map((preview) =>
      preview.kind === 'findings' ? preview : { name: preview.name, ...endedEarly(target.status, target.findings) },
    );
  const notice = pastUndoneRun(previews, target);
  const results = await rollOut(
    (context) => {
      if (dryRun) return planOfRollback(context, target);
      for (const { message } of notice) context.report('undoing', message);
      return rollback(context, target);
    },
    (preview) => preview.kind === 'rollback-preview' && hasWork(preview.journal, target),
  );
  return results.map((result) => {
    const { kind, name, status, findings } = result;
    // It had nothing to undo, and so had no turn.
    if (kind === 'rollback-preview')
      return { kind: 'rollback', name, status, findings, settings: [], undone: [], wouldUndo: dryRun ? [] : undefined };
    return kind === 'rollback' ? { ...result, findings: [...notice, ...findings] } : result;
  });
}

/** Someone who types `rollback` after an `apply` that failed may well mean that run. */
function pastUndoneRun(previews: Previewed[], target: RollbackTarget): Finding[] {
  const runs = journalsIn(previews).flatMap((journal) => journal.runs);
  const newest = runs.toSorted((a, b) => (a.id < b.id ? -1 : 1)).findLast(changedSomething);
  if (!('undo' in target) || !newest || newest.id <= target.undo) return [];
  return [
    warning('latest-run-already-undone', {
      message: `This rollback is for run ${target.undo}, the newest that is still in force. The later run ${newest.id} is undone already: see \`provision history\` for why.`,
      remedy: `If you meant to undo ${newest.id}, no rollback was needed. To bring ${target.undo} back after this rollback, apply its inventory again.`,
    }),
  ];
}

function hasWork(journal: Journal, target: RollbackTarget): boolean {
  try {
    // A host that another run holds is refused in its turn, and never passes for `ok`.
    return runsToUndo(journal, target).length > 0 || journal.runs.some(({ status }) => status === 'open');
  } catch (cause) {
    // The host's own turn reports it.
    if (cause instanceof Refusal) return true;
    throw cause;
  }
}
