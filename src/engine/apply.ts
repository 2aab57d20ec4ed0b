// One host's transaction: plan, journal, change, verify, then commit or undo.
import { observe } from '../facts/facts.ts';
import { Reader } from '../facts/reader.ts';
import { nodeBusy } from '../facts/records.ts';
import { Refusal } from '../model/finding.ts';
import type { RunRecord } from '../model/journal.ts';
import type { Outcome } from '../model/result.ts';
import { awaitRun, patienceFor } from './await-run.ts';
import { performAll, reasonsToUndo, verifyAndCommit } from './conclude.ts';
import type { HostContext, OpenRun } from './context.ts';
import { deliveryPrimitives } from './deliver.ts';
import { nodeIsAsBefore } from './expectations.ts';
import { changePrimitives, rebootPrimitives } from './primitives.ts';
import { propose } from './propose.ts';
import { rehearse } from './rehearsal.ts';
import { outsetOf, runRecord } from './run-record.ts';
import { RunClosed, Transaction } from './transaction.ts';
import { undoAbandoned, undoOpenRun } from './undo.ts';
import type { Look } from './verify.ts';

/** For a controller that the reboot would end: it leaves the open run to another process. */
export type HandOver = (open: OpenRun) => Promise<Partial<Outcome>>;

export async function apply(context: HostContext, handOver?: HandOver): Promise<Outcome> {
  const { host, run, permissions, shell, signal } = context;
  const reader = new Reader(shell);
  const look = (): Promise<Look & { record?: RunRecord }> =>
    observe(
      reader,
      (facts) => {
        const outcome = propose(run.inventory, host.spec, facts, permissions);
        return { facts, outcome, record: outcome.plan && runRecord(run, host.spec, outcome.plan, facts) };
      },
      host.spec,
    );

  let { facts, outcome, record } = await look();
  if (facts.records.unfinishedRun && !facts.records.holder) {
    const findings = await undoAbandoned(context, facts.records.unfinishedRun);
    if (findings.length > 0) return { status: 'failed', settings: [], findings };
    ({ facts, outcome, record } = await look());
  }
  if (facts.records.holder) throw nodeBusy(facts.records.holder);
  if (outcome.status === 'changed' && outcome.plan?.rehearsal) {
    context.report('rehearsing', "the kubelet's new configuration");
    await rehearse(reader, outcome.plan.rehearsal);
  }
  if (outcome.plan?.drains && !signal.aborted) {
    await context.cluster?.drain();
    // That took minutes, and has changed which pods must come back.
    ({ facts, outcome, record } = await look());
  }
  const { plan } = outcome;
  if (outcome.status !== 'changed' || !plan || !record) return outcome;
  if (signal.aborted) return { status: 'skipped', settings: outcome.settings, findings: [] };

  const open = { reader, transaction: new Transaction(shell, run.id), plan, outset: outsetOf(facts) };
  shell.patienceMs = patienceFor(plan, host.timeouts);
  let opened = false;
  try {
    await open.transaction.open(record, plan, facts, host.timeouts.confirm);
    opened = true;
    context.report('changing');
    await performAll(context, open, [...(await deliveryPrimitives(plan, host)), ...changePrimitives(plan)]);
    if (plan.reboot && handOver) return { ...outcome, run: run.id, ...(await handOver(open)) };
    if (plan.reboot) await reboot(context, open);
    return { ...outcome, run: run.id, ...(await verifyAndCommit(context, open, outcome.findings)) };
  } catch (cause) {
    // A refusal says that nothing was written.
    if (cause instanceof Refusal && !opened) throw cause;
    const asBefore = nodeIsAsBefore(host.spec, plan, facts, record.before);
    const reasons = await reasonsToUndo(cause, context, reader);
    return { ...outcome, run: run.id, ...(await undoOpenRun(context, open, asBefore, reasons)) };
  }
}

async function reboot(context: HostContext, open: OpenRun): Promise<void> {
  await performAll(context, open, rebootPrimitives(open.plan));
  if ((await awaitRun(context, open.transaction, 'open')).status !== 'rebooted') throw new RunClosed();
}
