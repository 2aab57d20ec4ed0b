// The second half of a run: verify, then commit, or tell why not.
import { VITAL_SIGN } from '../checks/index.ts';
import { observe } from '../facts/facts.ts';
import type { Reader } from '../facts/reader.ts';
import { error, type Finding, Refusal } from '../model/finding.ts';
import type { Plan } from '../model/plan.ts';
import type { Outcome } from '../model/result.ts';
import { TransportError } from '../transport/shell.ts';
import type { HostContext, OpenRun } from './context.ts';
import { changeHolds, type Expectation } from './expectations.ts';
import { type Primitive, promotionPrimitives } from './primitives.ts';
import { proveUse } from './prove-use.ts';
import { ChangeError, RunClosed } from './transaction.ts';
import { type Look, prove, Unproven } from './verify.ts';

export async function performAll(
  { signal, report }: HostContext,
  { transaction }: OpenRun,
  primitives: Primitive[],
): Promise<void> {
  for (const primitive of primitives) {
    signal.throwIfAborted();
    if (primitive.slow) report('changing', primitive.doing);
    await transaction.perform(primitive);
  }
}

/** Throws `Unproven`. */
export async function verify(
  { host, signal, report }: HostContext,
  { reader }: OpenRun,
  expectation: Expectation,
): Promise<Look> {
  signal.throwIfAborted();
  report('verifying');
  const { objections, last } = await prove(reader, expectation, host.timeouts.verify, signal);
  if (!last || objections.length > 0) throw new Unproven(objections);
  return last;
}

/** Throws where the run has to be undone. `notes` are the plan's findings. */
export async function verifyAndCommit(context: HostContext, open: OpenRun, notes: Finding[]): Promise<Outcome> {
  const { plan, outset, transaction } = open;
  const holds = (phase: 'trial' | 'final'): Expectation => changeHolds(context.host.spec, plan, outset, phase);
  let verified = await verify(context, open, holds(plan.trial ? 'trial' : 'final'));
  const remarks = await proveUse(context, open, verified.facts);
  const objections = (await context.cluster?.awaitReady(plan)) ?? [];
  if (objections.length > 0) throw new Unproven(objections);
  if (plan.trial) {
    await performAll(context, open, promotionPrimitives(plan));
    verified = await verify(context, open, holds('final'));
  }
  context.signal.throwIfAborted();
  await transaction.commit(verified.facts);
  return committed({ ...verified.outcome, findings: [...verified.outcome.findings, ...remarks] }, plan, notes);
}

/** A fault that the plan foresaw may now be there to be seen, and is reported once. */
export function withForeseen(seen: Finding[], foreseen: Finding[]): Finding[] {
  return [...foreseen.filter(({ id }) => !seen.some((finding) => finding.id === id)), ...seen];
}

function committed({ status, settings, findings }: Outcome, plan: Plan, notes: Finding[]): Outcome {
  return {
    status: plan.awaitsReboot ? 'awaiting-reboot' : status === 'awaiting-join' ? status : 'changed',
    settings,
    findings: withForeseen(findings, notes),
  };
}

/** Why the run has to be undone. Nothing, where the node has ended it and knows best. */
export async function reasonsToUndo(cause: unknown, { signal }: HostContext, reader: Reader): Promise<Finding[]> {
  if (cause instanceof RunClosed) return [];
  if (cause instanceof Unproven || cause instanceof Refusal) return cause.findings;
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
