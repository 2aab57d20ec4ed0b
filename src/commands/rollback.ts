// Undoes committed runs on one host, newest first, each through its own undo script.

import type { MachineFacts } from '../facts/facts.ts';
import { resolveJournal } from '../facts/journal.ts';
import { Reader } from '../facts/reader.ts';
import type { Records } from '../facts/records.ts';
import { nodeBusy } from '../facts/records.ts';
import type { Finding } from '../model/finding.ts';
import { Refusal, warning } from '../model/finding.ts';
import type { JournalEntry } from '../model/journal.ts';
import type { Plan } from '../model/plan.ts';
import type { Outcome, RollbackPreview, RollbackResult } from '../model/result.ts';
import type { Comparison } from '../plan/compare.ts';
import type { Verdict } from '../plan/gate/index.ts';
import { gate } from '../plan/gate/index.ts';
import { planRollback } from '../plan/rollback.ts';
import type { RollbackTarget } from '../plan/rollback-runs.ts';
import { runsToUndo } from '../plan/rollback-runs.ts';
import { abandonedIsUndone, rollbackHolds } from '../run/after-undo.ts';
import { reconnectLimitFor } from '../run/await-run.ts';
import type { HostContext } from '../run/context.ts';
import type { Expectation } from '../run/expectation.ts';
import { loginFaults, withLogin } from '../run/health/login.ts';
import { leaseToOutdo, noWorse, staysHealthy } from '../run/health/no-worse.ts';
import type { Health } from '../run/health/reading.ts';
import { conditionOf, readHealth } from '../run/health/reading.ts';
import { atRiskIn, proveWithSecondStart } from '../run/health/second-start.ts';
import type { Proof } from '../run/poll.ts';
import { prove } from '../run/poll.ts';
import { judgeNode } from '../run/read-node.ts';
import type { Claim, WayBack } from '../run/transaction.ts';
import { claimOn, latestAsSeen, Transaction } from '../run/transaction.ts';
import {
  awaitUndo,
  notAsItWas,
  restartAfterUndo,
  settingsNow,
  stateUnknown,
  undoAbandoned,
  undoFailed,
} from '../run/undo.ts';
import { withForeseen } from '../run/verify-and-commit.ts';
import { previousSpec } from '../steps/step.ts';
import { TransportError } from '../transport/shell.ts';
import { history } from './history.ts';

/** A rollback that has something to undo, as the gate has judged it. */
interface Due {
  verdict: Verdict;
  health: Health;
  holds: Expectation;
  claim: Claim;
  scripts: Map<string, string>;
}

interface Planned {
  records: Records;
  runs: JournalEntry[];
  /** Absent while a run is unfinished, and where there is nothing to undo. */
  due?: Due;
}

/** A node whose facts cannot be read says so in its turn. */
export async function previewRollback(context: HostContext): Promise<RollbackPreview> {
  const found = await history(context);
  const condition = await judgeNode(new Reader(context.shell), {}, conditionOf).catch((cause) => {
    if (!(cause instanceof Refusal)) throw cause;
    return undefined;
  });
  return { ...found, kind: 'rollback-preview', condition };
}

function planOn(facts: MachineFacts, { host, run, permissions }: HostContext, target: RollbackTarget): Planned {
  const { records } = facts;
  const runs = runsToUndo(resolveJournal(facts.files), target);
  const foreign = runs.find(({ inventory }) => inventory !== run.inventory);
  if (foreign && !permissions.takeOver) {
    const message = `Run ${foreign.id} was made from the inventory "${foreign.inventory}", and this one is "${run.inventory}".`;
    throw new Refusal('other-inventory', { message, remedy: 'Roll it back with that inventory, or pass --take-over.' });
  }
  if (runs.length === 0 || records.unfinishedRun) return { records, runs };
  const proposal = planRollback(runs, facts, permissions.reboot ?? false);
  const verdict = gate(proposal, host.spec.waive, permissions);
  return {
    records,
    runs,
    due: {
      verdict,
      health: readHealth(facts),
      holds: rollbackHolds(proposal, facts),
      claim: claimOn(facts),
      scripts: proposal.scripts,
    },
  };
}

/** What `rollback` would do. It changes nothing. */
export async function planOfRollback(context: HostContext, target: RollbackTarget): Promise<RollbackResult> {
  const { records, runs, due } = await judgeNode(new Reader(context.shell), {}, (facts) =>
    planOn(facts, context, target),
  );
  if (records.holder) throw nodeBusy(records.holder);
  const base = { kind: 'rollback' as const, settings: [], undone: [], wouldUndo: runs.map(({ id }) => id) };
  if (due) return { ...base, ...due.verdict, wouldUndo: due.verdict.status === 'changed' ? base.wouldUndo : [] };
  if (runs.length === 0) return { ...base, status: 'ok', findings: [] };
  const abandoned = warning('rollback-not-previewed', {
    message: `Run ${records.unfinishedRun} was left unfinished. A rollback undoes it first, and can plan the rest only then.`,
    remedy: 'See `provision history --verbose` for the files and actions of those runs.',
  });
  return { ...base, status: 'changed', findings: [abandoned] };
}

function wayBackOf({ reboot, awaitsReboot }: Plan): WayBack {
  if (reboot) return 'reboot';
  return awaitsReboot ? 'await-reboot' : '';
}

/** Adds each run to `undone` as it goes. Gives what went wrong. */
async function undoRuns(
  context: HostContext,
  runs: JournalEntry[],
  { claim: first, scripts }: Due,
  plan: Plan,
  undone: string[],
): Promise<Finding[]> {
  let claim = first;
  for (const [index, { id }] of runs.entries()) {
    context.report('undoing', `run ${id}`);
    // One reboot, at the end, serves them all.
    const wayBack = index === runs.length - 1 ? wayBackOf(plan) : '';
    const transaction = new Transaction(context.shell, id);
    const { status, log } = await awaitUndo(
      context,
      transaction,
      await transaction.rollBack(context.run, claim, wayBack, scripts.get(id)),
    );
    if (status !== 'undone') return [undoFailed(`Run ${id} could not be undone: ${log}`, id)];
    undone.push(id);
    claim = { latest: latestAsSeen({ latestRun: id, latestStatus: status }) };
  }
  return [];
}

/** A node that is worse for it fails the host, and so stops the rollout. Nothing is ever put back for that. */
async function proveRollback(
  context: HostContext,
  reader: Reader,
  { holds, health }: Due,
  plan: Plan,
  lastUndone: string,
): Promise<Proof> {
  const { verify } = context.host.timeouts;
  const restartKubelet = (): Promise<void> => restartAfterUndo(context, new Transaction(context.shell, lastUndone));
  const first = await proveWithSecondStart(
    noWorse(holds, health, plan),
    (expectation) => prove(reader, expectation, verify),
    { health, atRisk: atRiskIn(plan, health), restartKubelet },
  );
  if (first.unmet.length > 0 || !first.last) return first;
  const lease = await leaseToOutdo(first.last.node, health);
  const { unmet, last } = await prove(reader, staysHealthy(holds, health, plan, lease), verify);
  return { unmet: [...unmet, ...(await loginFaults(context, health))], last };
}

/** From here on Ctrl-C waits: half a rollback is a state that nobody asked for. */
async function perform(
  context: HostContext,
  reader: Reader,
  runs: JournalEntry[],
  due: Due,
  plan: Plan,
  undone: string[],
): Promise<Outcome | Comparison> {
  context.shell.reconnectMs = reconnectLimitFor(plan, context.host.timeouts);
  try {
    const findings = await undoRuns(context, runs, due, plan, undone);
    if (findings.length > 0) return { status: 'failed', findings, settings: await settingsNow(context, reader) };
    context.report('verifying');
    const lastUndone = undone.at(-1) ?? '';
    const { unmet, last } = await proveRollback(context, reader, due, plan, lastUndone);
    if (unmet.length > 0) return await notAsItWas(context, reader, lastUndone, unmet);
    return {
      status: plan.awaitsReboot ? 'awaiting-reboot' : 'changed',
      findings: withForeseen([...(last?.comparison.findings ?? []), ...(last?.remarks ?? [])], due.verdict.findings),
    };
  } catch (cause) {
    if (cause instanceof TransportError) return { status: 'failed', findings: [stateUnknown(cause)] };
    if (cause instanceof Refusal && undone.length > 0) return { status: 'failed', findings: cause.findings };
    throw cause;
  }
}

/** For run `id`, which `found` saw abandoned, and which is undone by `now`. Gives the failure, if it is one. */
async function proveAbandonedUndone(
  context: HostContext,
  reader: Reader,
  id: string,
  found: Planned,
  now: Planned,
): Promise<Comparison | undefined> {
  const entry = found.runs.find((run) => run.id === id);
  if (!entry) return undefined;
  const holds = abandonedIsUndone(entry, [previousSpec(found), previousSpec(now)]);
  const { unmet } = await prove(reader, holds, context.host.timeouts.verify);
  return unmet.length > 0 ? notAsItWas(context, reader, id, unmet) : undefined;
}

export async function rollback(context: HostContext, target: RollbackTarget): Promise<RollbackResult> {
  const reader = new Reader(context.shell);
  const readAndPlan = (): Promise<Planned> => judgeNode(reader, {}, (facts) => planOn(facts, context, target));
  const undone: string[] = [];
  const result = (outcome: Verdict | Comparison): RollbackResult => ({
    kind: 'rollback',
    settings: [],
    undone,
    ...outcome,
  });
  let planned = await readAndPlan();

  // An abandoned run lies on top of the others, and has to go first.
  const { unfinishedRun, holder } = planned.records;
  if (unfinishedRun && !holder && planned.runs.length > 0) {
    const findings = await undoAbandoned(context, unfinishedRun);
    if (findings.length > 0) return result({ status: 'failed', findings });
    const found = planned;
    planned = await readAndPlan();
    if (!planned.records.unfinishedRun) {
      undone.push(unfinishedRun);
      const failure = await proveAbandonedUndone(context, reader, unfinishedRun, found, planned);
      if (failure) return result(failure);
      planned = await readAndPlan();
    }
  }

  const drains = planned.due?.verdict.status === 'changed' && planned.due.verdict.plan?.drains;
  if (drains && !context.signal.aborted) {
    await context.cluster?.drain();
    planned = await readAndPlan();
  }

  const { records, runs, due } = planned;
  if (records.holder || (runs.length > 0 && records.unfinishedRun)) throw nodeBusy(records.holder ?? '');
  if (!due) return result({ status: undone.length > 0 ? 'changed' : 'ok', findings: [] });
  if (due.verdict.status !== 'changed' || !due.verdict.plan) return result(due.verdict);
  const plan = { ...due.verdict.plan, drains };
  const health = await withLogin(context, due.health);
  if (context.signal.aborted) return result({ status: 'skipped', findings: [] });
  return result({ plan, ...(await perform(context, reader, runs, { ...due, health }, plan, undone)) });
}
