// Undoes a run that is still open. For committed ones, see commands/rollback.ts.

import { DAEMON_CHECK_BY_UNIT } from '../checks/daemons.ts';
import { refuseDamagedScript } from '../facts/journal.ts';
import { NodeFiles } from '../facts/node-files.ts';
import { Reader } from '../facts/reader.ts';
import { KUBELET } from '../model/daemons.ts';
import { error, type Finding, Refusal, wholeMessage } from '../model/finding.ts';
import { runFolder } from '../model/journal.ts';
import type { ApplyResult } from '../model/result.ts';
import { type Setting, statusOf } from '../model/setting.ts';
import type { Comparison } from '../plan/compare.ts';
import { settingsOf } from '../plan/compare.ts';
import { TransportError } from '../transport/shell.ts';
import { awaitRun } from './await-run.ts';
import type { HostContext, OpenRun } from './context.ts';
import { ChangeError, RunClosed, VerifyFailed } from './errors.ts';
import type { Expectation } from './expectation.ts';
import { loginFaults } from './health/login.ts';
import { recovered } from './health/no-worse.ts';
import { atRiskInUndoOf, proveWithSecondStart, SECOND_START } from './health/second-start.ts';
import { type Proof, prove } from './poll.ts';
import { judgeNode } from './read-node.ts';
import { secretHider } from './secrets.ts';
import { type RunState, Transaction } from './transaction.ts';

const UNPROVEN_DEFAULT = error('default-entry-unproven', {
  message: 'An earlier run without --reboot put this command line into the default entry, where it still is.',
  remedy:
    'Remove the command line change from the inventory and run `provision apply`, before anything reboots the node.',
});

export function undoFailed(message: string, run: string): Finding {
  const remedy = `The old files are in ${runFolder(run)}. Fix the cause, and run \`provision rollback\`, which tries this run again.`;
  return error('undo-failed', { message, remedy });
}

export function stateUnknown({ message }: TransportError): Finding {
  return error('undo-failed', {
    message: `The state of the node is unknown. ${message}`,
    remedy:
      'If the node is still up, its watchdog undoes the run after timeouts.confirm. Otherwise the node undoes the run at its next boot.',
  });
}

/** The state in which an undo ends. One that boots back is still under way when its script returns. */
export function awaitUndo(
  context: HostContext,
  transaction: Transaction,
  state: RunState,
): Promise<RunState> | RunState {
  if (state.status !== 'undoing') return state;
  context.report('undoing', 'waiting for the node');
  return awaitRun(context, transaction);
}

/** For a run whose controller and watchdog are both gone. Gives what went wrong. */
export async function undoAbandoned(context: HostContext, run: string): Promise<Finding[]> {
  context.report('undoing', `run ${run}, which was left open`);
  await new NodeFiles(new Reader(context.shell)).resolve((files) => refuseDamagedScript(files, run));
  const transaction = new Transaction(context.shell, run);
  const { status, log } = await awaitUndo(context, transaction, await transaction.undoIfAbandoned());
  return status === 'undo-failed' ? [undoFailed(`Run ${run} was left open, and could not be undone: ${log}`, run)] : [];
}

/** Why the run has to be undone. Nothing, where the node has ended it and knows best. */
export async function reasonsToUndo(cause: unknown, { signal }: HostContext, reader: Reader): Promise<Finding[]> {
  if (cause instanceof RunClosed) return [];
  if (cause instanceof VerifyFailed || cause instanceof Refusal) return cause.findings;
  if (cause instanceof TransportError) return [cause.finding];
  if (signal.aborted) return [error('interrupted', { message: 'The run was interrupted.', remedy: 'Apply again.' })];
  const { message } = cause as Error;
  const failed = error('change-failed', {
    message,
    remedy: 'Fix the cause of this error, and run `provision apply` again.',
  });
  // systemctl only says that a start failed. The daemon says why.
  const operation = cause instanceof ChangeError ? cause.operation : undefined;
  const check = operation?.kind === 'restart-unit' && DAEMON_CHECK_BY_UNIT.get(operation.unit);
  return [failed, ...(check ? await judgeNode(reader, {}, (facts) => check(facts)).catch(() => []) : [])];
}

function undoneByNode(log: string, rebooted: boolean): Finding {
  const remedy = rebooted
    ? 'Look at the console log or `journalctl -b -1` for what the new command line did.'
    : 'Apply again. If the controller was only slow, raise timeouts.confirm.';
  return error('undone-by-node', { message: log.split('\n')[0] || 'Someone undid the run on the node.', remedy });
}

/** `history` shows it for good, also once the inventory no longer says what is secret. */
export function reasonToRecord({ shell, host }: HostContext, [reason]: Finding[]): string {
  return secretHider(shell, host)(reason ? wholeMessage(reason) : '');
}

/** None, where the node cannot be read. */
export function settingsNow({ host }: HostContext, reader: Reader): Promise<Setting[]> {
  return judgeNode(reader, host.spec, (facts) => settingsOf(host.spec, facts)).catch((cause) => {
    if (!(cause instanceof Refusal)) throw cause;
    return [];
  });
}

/**
 * For an undo that the node took for complete. The journal then says that it is not, so `rollback` goes no further
 * back.
 */
export async function notAsItWas(
  context: HostContext,
  reader: Reader,
  run: string,
  unmet: Finding[],
): Promise<Comparison> {
  await new Transaction(context.shell, run).rejectUndo(reasonToRecord(context, unmet));
  const finding = undoFailed('The old files are back, but the node is not as it was.', run);
  return { status: 'failed', settings: await settingsNow(context, reader), findings: [finding, ...unmet] };
}

/** For a kubelet that the undo of `transaction` has started. */
export function restartAfterUndo({ report }: HostContext, transaction: Transaction): Promise<void> {
  report('undoing', SECOND_START);
  return transaction.restartAfterUndo(KUBELET);
}

function proveUndone(context: HostContext, open: OpenRun, asBefore: Expectation): Promise<Proof> {
  const { reader, transaction, plan, baseline } = open;
  const { health } = baseline;
  const restartKubelet = (): Promise<void> => restartAfterUndo(context, transaction);
  return proveWithSecondStart(
    recovered(asBefore, health, plan),
    (holds) => prove(reader, holds, context.host.timeouts.verify),
    { health, atRisk: atRiskInUndoOf(plan, health), restartKubelet },
  );
}

/** Undoes the run, if the node has not, and proves the node to be as it was. */
export async function undoOpenRun(
  context: HostContext,
  open: OpenRun,
  asBefore: Expectation,
  known: Finding[],
): Promise<Partial<ApplyResult>> {
  const { run, report } = context;
  const { reader, transaction, plan } = open;
  report('undoing');
  try {
    // Then what the controller saw, such as a kubelet that is gone, was only the node's own undo or its reboot.
    const endedByNode = !['open', 'rebooted'].includes((await transaction.state()).status);
    const { status, log } = await awaitUndo(
      context,
      transaction,
      await transaction.undo(reasonToRecord(context, known)),
    );
    // The connection broke between the commit and its answer.
    if (status === 'committed') return { status: plan.awaitsReboot ? 'awaiting-reboot' : 'changed' };
    // Or before the run was opened.
    if (status === 'unopened') return { status: 'unreachable', findings: known, plan: undefined, run: undefined };
    const causes = endedByNode ? [undoneByNode(log, plan.reboot !== undefined)] : known;
    if (status !== 'undone') {
      const findings = [...causes, undoFailed(`The run could not be undone: ${log}`, run.id)];
      return { status: 'failed', settings: await settingsNow(context, reader), findings };
    }
    const proof = await proveUndone(context, open, asBefore);
    const { last } = proof;
    const unmet = [...proof.unmet, ...(await loginFaults(context, open.baseline.health))];
    const lost = last?.remarks ?? [];
    if (unmet.length > 0) {
      const failed = await notAsItWas(context, reader, run.id, unmet);
      return { ...failed, findings: [...causes, ...failed.findings, ...lost] };
    }
    const settings = last?.comparison.settings ?? [];
    const stillPending = plan.reboot && settings.some((setting) => statusOf(setting) === 'awaiting-reboot');
    return {
      status: 'rolled-back',
      settings,
      findings: [...causes, ...lost, ...(stillPending ? [UNPROVEN_DEFAULT] : [])],
    };
  } catch (cause) {
    if (!(cause instanceof TransportError)) throw cause;
    return { status: 'failed', settings: [], findings: [...known, stateUnknown(cause)] };
  }
}
