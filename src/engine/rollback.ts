// Undoes committed runs on one host, newest first, each through its own undo script.
import { type Facts, observe } from '../facts/facts.ts';
import { resolveJournal } from '../facts/journal.ts';
import { Reader } from '../facts/reader.ts';
import { nodeBusy } from '../facts/records.ts';
import { type Finding, Refusal } from '../model/finding.ts';
import type { JournalEntry } from '../model/journal.ts';
import type { Plan } from '../model/plan.ts';
import type { Outcome } from '../model/result.ts';
import { TransportError } from '../transport/shell.ts';
import { patienceFor } from './await-run.ts';
import { withForeseen } from './conclude.ts';
import type { HostContext } from './context.ts';
import { abandonedIsUndone, rollbackHolds } from './expectations.ts';
import { planRollback, type Rollback } from './plan-rollback.ts';
import { verdictOn } from './propose.ts';
import { type RollbackTarget, runsToUndo } from './rollback-runs.ts';
import { latestAsSeen, Transaction, type WayBack } from './transaction.ts';
import { awaitUndo, stateUnknown, undoAbandoned, undoFailed } from './undo.ts';
import { prove } from './verify.ts';

interface Prospect {
  facts: Facts;
  runs: JournalEntry[];
  /** Absent while a run is unfinished, and where there is nothing to undo. */
  rollback?: Rollback;
}

function prospectOf({ run, permissions }: HostContext, target: RollbackTarget, facts: Facts): Prospect {
  const runs = runsToUndo(resolveJournal(facts.files), target);
  const foreign = runs.find(({ inventory }) => inventory !== run.inventory);
  if (foreign && !permissions.takeOver) {
    const message = `Run ${foreign.id} was made from the inventory "${foreign.inventory}", and this one is "${run.inventory}".`;
    throw new Refusal('other-inventory', { message, remedy: 'Roll it back with that inventory, or pass --take-over.' });
  }
  const due = runs.length > 0 && !facts.records.unfinishedRun;
  return { facts, runs, rollback: due ? planRollback(runs, facts, permissions.reboot ?? false) : undefined };
}

function wayBackOf({ reboot, awaitsReboot }: Plan): WayBack {
  if (reboot) return 'reboot';
  return awaitsReboot ? 'await-reboot' : '';
}

/** Adds each run to `undone` as it goes. Gives what went wrong. */
async function undoRuns(
  context: HostContext,
  { facts, runs }: Prospect,
  { plan }: Rollback,
  undone: string[],
): Promise<Finding[]> {
  let latest = latestAsSeen(facts);
  for (const [index, { id }] of runs.entries()) {
    context.report('undoing', `run ${id}`);
    // One reboot, at the end, serves them all.
    const wayBack = index === runs.length - 1 ? wayBackOf(plan) : '';
    const transaction = new Transaction(context.shell, id);
    const begun = await transaction.rollBack(context.run, latest, wayBack, index === 0 ? facts : undefined);
    const { status, log } = await awaitUndo(context, transaction, begun);
    if (status !== 'undone') return [undoFailed(`Run ${id} could not be undone: ${log}`, id)];
    undone.push(id);
    // What `latestAsSeen` would give now.
    latest = `${id} undone`;
  }
  return [];
}

export async function rollback(context: HostContext, target: RollbackTarget): Promise<Outcome> {
  const { host, shell, permissions, signal } = context;
  const reader = new Reader(shell);
  const look = (): Promise<Prospect> => observe(reader, (facts) => prospectOf(context, target, facts));
  const undone: string[] = [];
  const outcome = (status: Outcome['status'], findings: Finding[] = []): Outcome => ({
    status,
    settings: [],
    findings,
    undone,
  });

  let prospect = await look();
  const { unfinishedRun, holder } = prospect.facts.records;
  // An abandoned run lies on top of the others, and has to go first.
  if (unfinishedRun && !holder && prospect.runs.length > 0) {
    const findings = await undoAbandoned(context, unfinishedRun);
    if (findings.length > 0) return outcome('failed', findings);
    const found = prospect;
    prospect = await look();
    if (!prospect.facts.records.unfinishedRun) {
      undone.push(unfinishedRun);
      const entry = found.runs.find(({ id }) => id === unfinishedRun);
      const proof =
        entry && (await prove(reader, abandonedIsUndone(entry, found.facts, prospect.facts), host.timeouts.verify));
      if (proof && proof.objections.length > 0) return outcome('failed', proof.objections);
      prospect = await look();
    }
  }
  const verdictFor = ({ plan, findings }: Rollback): Omit<Outcome, 'settings'> =>
    verdictOn(plan, findings, prospect.facts, permissions);
  if (prospect.rollback && verdictFor(prospect.rollback).plan?.drains && !signal.aborted) {
    await context.cluster?.drain();
    prospect = await look();
  }
  const { facts, runs, rollback: planned } = prospect;
  if (runs.length > 0 && facts.records.unfinishedRun) throw nodeBusy(facts.records.holder ?? '');
  if (!planned) return outcome(undone.length > 0 ? 'changed' : 'ok');
  const { plan } = planned;
  const verdict = { ...outcome('changed'), ...verdictFor(planned) };
  if (verdict.status !== 'changed') return verdict;
  if (signal.aborted) return outcome('skipped');

  // From here on Ctrl-C waits: half a rollback is a state that nobody asked for.
  shell.patienceMs = patienceFor(plan, host.timeouts);
  const failed = (findings: Finding[]): Outcome => ({ ...verdict, status: 'failed', findings });
  try {
    const faults = await undoRuns(context, prospect, planned, undone);
    if (faults.length > 0) return failed(faults);
    context.report('verifying');
    const { objections, last } = await prove(reader, rollbackHolds(planned, facts), host.timeouts.verify);
    if (objections.length > 0) return failed(objections);
    return {
      ...verdict,
      status: plan.awaitsReboot ? 'awaiting-reboot' : 'changed',
      findings: withForeseen(last?.outcome.findings ?? [], verdict.findings),
    };
  } catch (cause) {
    if (cause instanceof TransportError) return failed([stateUnknown(cause)]);
    if (cause instanceof Refusal && undone.length > 0) return failed(cause.findings);
    throw cause;
  }
}
