// Which runs a rollback undoes, and what rules one out.
import type { Facts } from '../facts/facts.ts';
import { type Problem, Refusal } from '../model/finding.ts';
import { changedSomething, type Journal, type JournalEntry } from '../model/journal.ts';
import { daemonsDown, defaultEntryFile } from './run-record.ts';

/** The one run to undo, or the last one to keep. */
export type RollbackTarget = { undo: string } | { keep: string };

const APPLY_INSTEAD = 'Put the old settings in the inventory, and apply that.';

/** Those of which something is, or may be, still on the node. */
function standing({ runs }: Journal): JournalEntry[] {
  return runs.filter(({ status }) => status !== 'undone');
}

export function lastChange(journal: Journal): JournalEntry | undefined {
  return standing(journal).find(changedSomething);
}

/** Newest first. */
export function runsToUndo(journal: Journal, target: RollbackTarget): JournalEntry[] {
  const runs = standing(journal);
  if ('undo' in target) {
    const found = runs.slice(0, runs.findIndex(({ id }) => id === target.undo) + 1);
    const later = found.slice(0, -1).find(changedSomething);
    if (!later) return found;
    const message = `Run ${later.id} has changed the node since run ${target.undo}.`;
    throw new Refusal('rollback-overtaken', { message, remedy: 'See `provision history`, and pass --to.' });
  }
  const at = journal.runs.findIndex(({ id }) => id === target.keep);
  // Where that run changed nothing, it left no record, and the times in the ids decide.
  const later =
    at === -1 ? runs.filter(({ id }) => id > target.keep) : runs.filter((run) => journal.runs.indexOf(run) < at);
  if (at !== -1 && runs.includes(journal.runs[at] as JournalEntry)) return later;
  if (journal.pruned === undefined || journal.pruned <= target.keep) return later;
  const message = `The node no longer keeps run ${journal.pruned}, which came after ${target.keep}.`;
  throw new Refusal('run-pruned', { message, remedy: APPLY_INSTEAD });
}

const minorOf = (version: string): string => version.split('.', 2).join('.');

/** The undo script was written for the node as it was then. */
export function refuseIfOutdated({ id, kubelet, containerd, before }: JournalEntry, facts: Facts): void {
  const refuse = (finding: string, message: string): never => {
    const problem: Problem = { message, remedy: APPLY_INSTEAD };
    throw new Refusal(finding, problem);
  };
  for (const [name, then, now] of [
    ['the kubelet', kubelet, facts.kubelet.installed.version],
    ['containerd', containerd, facts.containerd.installed.version.join('.')],
  ] as const) {
    if (minorOf(then) !== minorOf(now))
      refuse('rollback-across-upgrade', `Since run ${id}, ${name} has gone from ${then} to ${now}.`);
  }
  if (before.awaitingJoin && !facts.next.kubelet.awaitingJoin) {
    refuse('rollback-across-join', `The node has joined a cluster since run ${id}.`);
  }
  if (before.bootEntry && before.bootEntry !== defaultEntryFile(facts)) {
    refuse(
      'rollback-across-upgrade',
      `Run ${id} changed ${before.bootEntry}, which is no longer the default boot entry.`,
    );
  }
}

/** For the oldest of the runs to undo. */
export function refuseIfItBreaks({ id, before }: JournalEntry, facts: Facts): void {
  const mended = before.down.find((unit) => !daemonsDown(facts).includes(unit));
  if (!mended) return;
  const message = `${mended} did not work before run ${id}, and works now. The rollback would break it again.`;
  throw new Refusal('rollback-breaks-node', { message, remedy: 'Change the inventory instead, and apply that.' });
}
