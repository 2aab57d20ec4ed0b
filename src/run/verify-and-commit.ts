// The second half of a run: verify, then commit.

import { startedRecordOf } from '../facts/started.ts';
import { formatSeconds } from '../formats/duration.ts';
import { KUBELET } from '../model/daemons.ts';
import { type Finding, Refusal } from '../model/finding.ts';
import { rulesOf } from '../model/operations.ts';
import type { Plan } from '../model/plan.ts';
import type { Comparison } from '../plan/compare.ts';
import { changeHolds } from './after-change.ts';
import { daemonsThatWorked } from './baseline.ts';
import type { HostContext, OpenRun } from './context.ts';
import { VerifyFailed } from './errors.ts';
import type { Expectation } from './expectation.ts';
import { loginFaults } from './health/login.ts';
import { leaseToOutdo, noWorse, staysHealthy } from './health/no-worse.ts';
import { atRiskIn, proveWithSecondStart, SECOND_START, type SecondStart } from './health/second-start.ts';
import { type Poll, prove } from './poll.ts';
import { explainMissingPods, proveUse } from './prove-use.ts';
import { operationRequest, promotionRequests, type WriteRequest } from './requests.ts';

export async function performAll(
  { signal, report }: HostContext,
  { transaction }: OpenRun,
  requests: WriteRequest[],
): Promise<void> {
  for (const request of requests) {
    signal.throwIfAborted();
    if (request.slow) report('changing', request.doing);
    await transaction.perform(request);
  }
}

/** Throws `VerifyFailed`. */
export async function verify(
  { host, signal, report }: HostContext,
  { reader }: OpenRun,
  expectation: Expectation,
  doing?: string,
  secondStart?: SecondStart,
): Promise<Poll> {
  signal.throwIfAborted();
  report('verifying', doing);
  const { unmet, last } = await proveWithSecondStart(
    expectation,
    (holds) => prove(reader, holds, host.timeouts.verify, { signal, report, host }),
    secondStart,
  );
  if (!last || unmet.length > 0) throw new VerifyFailed(unmet);
  return last;
}

function secondStartIn(context: HostContext, open: OpenRun): SecondStart {
  const { health } = open.baseline;
  const restart = { ...operationRequest({ kind: 'restart-unit', unit: KUBELET }), doing: SECOND_START };
  return { health, atRisk: atRiskIn(open.plan, health), restartKubelet: () => performAll(context, open, [restart]) };
}

/** The last reading of the node's health, and with `rollout.soak`, a time in service after it. Throws `VerifyFailed`. */
async function watch(context: HostContext, open: OpenRun, holds: Expectation, verified: Poll): Promise<Poll> {
  const { plan, baseline } = open;
  const { health } = baseline;
  if (!health) return verified;
  const lease = await leaseToOutdo(verified.node, health);
  const watchHealth = async (doing: string, soakMs = 0): Promise<Poll> => {
    const staysUp = [...new Set([...daemonsThatWorked(baseline), ...holds.staysUp])];
    const watched = { ...holds, staysUp, stayedUpUntil: verified.uptime };
    const expectation = staysHealthy(watched, health, plan, lease, soakMs);
    const poll = await verify(context, open, expectation, doing);
    const lockedOut = await loginFaults(context, health);
    if (lockedOut.length > 0) throw new VerifyFailed(lockedOut);
    return poll;
  };
  const poll = await watchHealth('the health of the node and its pods');
  const { soak } = context.host.rollout;
  if (soak === 0) return poll;
  const leftOut = (await context.cluster?.uncordon()) ?? [];
  if (leftOut.length > 0) throw new VerifyFailed(leftOut);
  return watchHealth(`a soak of ${formatSeconds(soak / 1000)}`, soak).catch(async (cause) => {
    if (cause instanceof VerifyFailed) await drainForUndo(context, open);
    throw cause;
  });
}

/** Pods have come back during the soak. The undo goes on even where they cannot be moved away again. */
async function drainForUndo({ cluster }: HostContext, { plan }: OpenRun): Promise<void> {
  if (!plan.drains || !(plan.reboot || plan.undo.some((operation) => rulesOf(operation).stopsPods))) return;
  await cluster?.drain().catch((cause) => {
    if (!(cause instanceof Refusal)) throw cause;
  });
}

/** Throws where the run has to be undone. `notes` are the plan's findings. */
export async function verifyAndCommit(context: HostContext, open: OpenRun, notes: Finding[]): Promise<Comparison> {
  const { plan, baseline, transaction } = open;
  const holds = (phase: 'trial' | 'final'): Expectation => changeHolds(context.host.spec, plan, baseline, phase);
  const first = holds(plan.trial ? 'trial' : 'final');
  const changed = noWorse(first, baseline.health, plan);
  let verified = await verify(context, open, changed, undefined, secondStartIn(context, open)).catch((failure) =>
    explainMissingPods(context, open, failure),
  );
  const untried = await proveUse(context, open, verified.node);
  // Where the node cannot ask the cluster itself, the controller's kubectl has to.
  const unmet = baseline.health?.node ? [] : ((await context.cluster?.awaitReady(plan)) ?? []);
  if (unmet.length > 0) throw new VerifyFailed(unmet);
  // A trial boot becomes the default only after this, so that a node which goes down meanwhile boots the old entry.
  verified = await watch(context, open, first, verified);
  const remarks = [...untried, ...verified.remarks];
  if (plan.trial) {
    await performAll(context, open, promotionRequests(plan));
    verified = await verify(context, open, noWorse(holds('final'), baseline.health, plan));
  }
  const started = await verified.node.evaluate(startedRecordOf);
  context.signal.throwIfAborted();
  await transaction.commit(started);
  return committed({ ...verified.comparison, findings: [...verified.comparison.findings, ...remarks] }, plan, notes);
}

/** A fault that the plan foresaw may now be there to be seen, and is reported once. */
export function withForeseen(seen: Finding[], foreseen: Finding[]): Finding[] {
  return [...foreseen.filter(({ id }) => !seen.some((finding) => finding.id === id)), ...seen];
}

function committed({ status, settings, findings }: Comparison, plan: Plan, notes: Finding[]): Comparison {
  return {
    status: plan.awaitsReboot ? 'awaiting-reboot' : status === 'awaiting-join' ? status : 'changed',
    settings,
    findings: withForeseen(findings, notes),
  };
}
