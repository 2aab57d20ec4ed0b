// One host's transaction: plan, journal, change, verify, then commit or undo.
import { type Facts, observe } from '../facts/facts.ts';
import { Reader } from '../facts/reader.ts';
import { nodeBusy } from '../facts/records.ts';
import { error, type Finding, Refusal } from '../model/finding.ts';
import type { Plan } from '../model/plan.ts';
import type { Outcome } from '../model/result.ts';
import { TransportError } from '../transport/shell.ts';
import { awaitRun, longestAbsenceMs } from './await-run.ts';
import type { HostContext } from './context.ts';
import { changeHolds, type Expectation, VITAL_SIGN } from './expectations.ts';
import { changePrimitives, type Primitive, promotionPrimitives } from './primitives.ts';
import { propose } from './propose.ts';
import { rollBack, undoAbandoned } from './roll-back.ts';
import { ChangeError, RunClosed, Transaction } from './transaction.ts';
import { type Look, prove } from './verify.ts';

/** A run that is open on its node. */
export interface OpenRun {
  reader: Reader;
  transaction: Transaction;
  plan: Plan;
  before: Facts;
}

class Unproven extends Error {
  constructor(readonly findings: Finding[]) {
    super();
  }
}

export async function apply(context: HostContext): Promise<Outcome> {
  const { host, run, permissions, shell, signal } = context;
  const reader = new Reader(shell);
  const look = (): Promise<Look> =>
    observe(reader, (facts) => ({ facts, outcome: propose(run.inventory, host.spec, facts, permissions) }));

  let { facts, outcome } = await look();
  if (facts.records.unfinishedRun && !facts.records.holder) {
    const findings = await undoAbandoned(context, facts.records.unfinishedRun);
    if (findings.length > 0) return { status: 'failed', settings: [], findings };
    ({ facts, outcome } = await look());
  }
  if (facts.records.holder) throw nodeBusy(facts.records.holder);
  const { plan } = outcome;
  if (outcome.status !== 'changed' || !plan) return outcome;
  if (signal.aborted) return { status: 'skipped', settings: outcome.settings, findings: [] };

  const open = { reader, transaction: new Transaction(shell, run.id), plan, before: facts };
  shell.patienceMs = plan.reboot ? longestAbsenceMs(host.timeouts) : host.timeouts.confirm;
  try {
    return { ...outcome, run: run.id, ...committed(await transact(context, open), plan, outcome.findings) };
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    return { ...outcome, run: run.id, ...(await rollBack(context, open, await explain(cause, context, reader))) };
  }
}

async function transact(context: HostContext, { reader, transaction, plan, before }: OpenRun): Promise<Outcome> {
  const { host, run, signal, report } = context;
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

  await transaction.open(run, plan, before, host.timeouts.confirm);
  report('changing');
  await perform(changePrimitives(plan));
  if (plan.reboot && (await awaitRun(context, transaction, 'open')).status !== 'rebooted') throw new RunClosed();
  if (plan.trial) {
    await verify(changeHolds(host.spec, plan, before, 'trial'));
    await perform(promotionPrimitives(plan));
  }
  const { facts, outcome } = await verify(changeHolds(host.spec, plan, before, 'final'));
  await transaction.commit(facts);
  return outcome;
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
