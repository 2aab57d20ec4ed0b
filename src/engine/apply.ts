// One host's transaction: plan, journal, change, verify, then commit or undo.

import { VITAL_SIGN } from '../checks/index.ts';
import { observe } from '../facts/facts.ts';
import { Reader } from '../facts/reader.ts';
import { nodeBusy } from '../facts/records.ts';
import { error, type Finding, Refusal } from '../model/finding.ts';
import type { RunRecord } from '../model/journal.ts';
import type { Plan } from '../model/plan.ts';
import type { Outcome } from '../model/result.ts';
import { TransportError } from '../transport/shell.ts';
import { awaitRun, longestAbsenceMs } from './await-run.ts';
import type { HostContext, OpenRun } from './context.ts';
import { changeHolds, type Expectation } from './expectations.ts';
import { changePrimitives, type Primitive, promotionPrimitives } from './primitives.ts';
import { propose } from './propose.ts';
import { proveUse } from './prove-use.ts';
import { rehearse } from './rehearsal.ts';
import { runRecord } from './run-record.ts';
import { ChangeError, RunClosed, Transaction } from './transaction.ts';
import { undoAbandoned, undoOpenRun } from './undo.ts';
import { type Look, prove, Unproven } from './verify.ts';

export async function apply(context: HostContext): Promise<Outcome> {
  const { host, run, permissions, shell, signal } = context;
  const reader = new Reader(shell);
  const look = (): Promise<Look & { record?: RunRecord }> =>
    observe(reader, (facts) => {
      const outcome = propose(run.inventory, host.spec, facts, permissions);
      return { facts, outcome, record: outcome.plan && runRecord(run, host.spec, outcome.plan, facts) };
    });

  let { facts, outcome, record } = await look();
  if (facts.records.unfinishedRun && !facts.records.holder) {
    const findings = await undoAbandoned(context, facts.records.unfinishedRun);
    if (findings.length > 0) return { status: 'failed', settings: [], findings };
    ({ facts, outcome, record } = await look());
  }
  if (facts.records.holder) throw nodeBusy(facts.records.holder);
  const { plan } = outcome;
  if (outcome.status !== 'changed' || !plan || !record) return outcome;
  if (plan.rehearsal) {
    context.report('rehearsing', "the kubelet's new configuration");
    await rehearse(reader, plan.rehearsal);
  }
  if (signal.aborted) return { status: 'skipped', settings: outcome.settings, findings: [] };

  const open = { reader, transaction: new Transaction(shell, run.id), plan, record, before: facts };
  shell.patienceMs = plan.reboot ? longestAbsenceMs(host.timeouts) : host.timeouts.confirm;
  try {
    return { ...outcome, run: run.id, ...committed(await transact(context, open), plan, outcome.findings) };
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    return { ...outcome, run: run.id, ...(await undoOpenRun(context, open, await explain(cause, context, reader))) };
  }
}

async function transact(context: HostContext, open: OpenRun): Promise<Outcome> {
  const { host, signal, report } = context;
  const { reader, transaction, plan, record, before } = open;
  const perform = async (primitives: Primitive[]): Promise<void> => {
    for (const primitive of primitives) {
      signal.throwIfAborted();
      if (primitive.slow) report('changing', primitive.doing);
      await transaction.perform(primitive);
    }
  };
  const verify = async (expectation: Expectation): Promise<Look> => {
    signal.throwIfAborted();
    report('verifying');
    const { objections, last } = await prove(reader, expectation, host.timeouts.verify, signal);
    if (!last || objections.length > 0) throw new Unproven(objections);
    return last;
  };

  await transaction.open(record, plan, before, host.timeouts.confirm);
  report('changing');
  await perform(changePrimitives(plan));
  if (plan.reboot && (await awaitRun(context, transaction, 'open')).status !== 'rebooted') throw new RunClosed();
  let verified = await verify(changeHolds(host.spec, plan, before, plan.trial ? 'trial' : 'final'));
  const remarks = await proveUse(context, open, verified.facts);
  if (plan.trial) {
    await perform(promotionPrimitives(plan));
    verified = await verify(changeHolds(host.spec, plan, before, 'final'));
  }
  signal.throwIfAborted();
  await transaction.commit(verified.facts);
  return { ...verified.outcome, findings: [...verified.outcome.findings, ...remarks] };
}

function committed({ status, settings, findings }: Outcome, plan: Plan, notes: Finding[]): Partial<Outcome> {
  // A fault that the plan foresaw is now there to be seen, and is reported once.
  const past = notes.filter(({ id }) => !findings.some((finding) => finding.id === id));
  return {
    status: plan.awaitsReboot ? 'awaiting-reboot' : status === 'awaiting-join' ? status : 'changed',
    settings,
    findings: [...past, ...findings],
  };
}

/** Why the run has to be undone. Nothing, where the node has ended it and knows best. */
async function explain(cause: unknown, { signal }: HostContext, reader: Reader): Promise<Finding[]> {
  if (cause instanceof RunClosed) return [];
  if (cause instanceof Unproven) return cause.findings;
  if (cause instanceof TransportError) return [cause.finding];
  if (signal.aborted) return [error('interrupted', { message: 'The run was interrupted.', remedy: 'Apply again.' })];
  const { message } = cause as Error;
  const failed = error('change-failed', { message, remedy: 'Mend that, and apply again.' });
  // systemctl only says that a start failed. The daemon says why.
  const checks = [...VITAL_SIGN].filter(
    ([unit]) => cause instanceof ChangeError && message.includes(`restart ${unit}`),
  );
  if (checks.length === 0) return [failed];
  const signs = observe(reader, (facts) => checks.flatMap(([, check]) => check(facts)));
  return [failed, ...(await signs.catch(() => []))];
}
