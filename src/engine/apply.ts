// One host's transaction: claim, plan, journal, change, verify, then commit or undo.
import { type Facts, observe } from '../facts/facts.ts';
import { Reader } from '../facts/reader.ts';
import { error, type Finding, Refusal } from '../model/finding.ts';
import type { Plan } from '../model/plan.ts';
import type { Outcome, Phase } from '../model/result.ts';
import type { Host } from '../model/spec.ts';
import { STATE_DIRECTORY } from '../model/state.ts';
import { type Shell, TransportError } from '../transport/shell.ts';
import { changeHolds, nodeIsAsBefore, VITAL_SIGN } from './expectations.ts';
import { type Permissions, propose } from './propose.ts';
import { ChangeError, type Run, Transaction } from './transaction.ts';
import { prove } from './verify.ts';

export interface HostContext {
  host: Host;
  run: Run;
  permissions: Permissions;
  /** The caller closes every shell that this opens. */
  connect(): Promise<Shell>;
  report(phase: Phase, detail?: string): void;
}

interface Link {
  reader: Reader;
  transaction: Transaction;
}

async function link({ connect, run }: HostContext): Promise<Link> {
  const shell = await connect();
  return { reader: new Reader(shell), transaction: new Transaction(shell, run) };
}

function byHand(run: string): string {
  return `The old files are in ${STATE_DIRECTORY}/runs/${run}. To undo the run again: sh ${STATE_DIRECTORY}/runs/${run}/undo.sh`;
}

export async function apply(context: HostContext): Promise<Outcome> {
  const { host, run, permissions, report } = context;
  const node = await link(context);
  const look = (): Promise<{ facts: Facts; outcome: Outcome }> =>
    observe(node.reader, (facts) => ({ facts, outcome: propose(run.inventory, host.spec, facts, permissions) }));

  // A node with nothing to do is not even locked.
  let { facts, outcome } = await look();
  if (outcome.status !== 'changed' && !facts.records.unfinishedRun) return outcome;

  // Only a plan made under the claim can be trusted.
  await node.transaction.claim();
  ({ facts, outcome } = await look());
  const abandoned = facts.records.unfinishedRun;
  if (abandoned) {
    report('undoing', `run ${abandoned}, which was left open`);
    const { status, log } = await node.transaction.undo(abandoned);
    if (status !== 'undone') {
      const problem = {
        message: `Run ${abandoned} was left open, and could not be undone: ${log}`,
        remedy: byHand(abandoned),
      };
      return { ...outcome, plan: undefined, status: 'failed', findings: [error('undo-failed', problem)] };
    }
    ({ facts, outcome } = await look());
  }
  if (outcome.status !== 'changed' || !outcome.plan) return outcome;

  const { plan } = outcome;
  return { ...outcome, run: run.id, ...(await transact(context, node, plan, facts, outcome.findings)) };
}

async function transact(
  context: HostContext,
  node: Link,
  plan: Plan,
  before: Facts,
  notes: Finding[],
): Promise<Partial<Outcome>> {
  const { host, report } = context;
  let causes: Finding[];
  try {
    await node.transaction.open(plan, before);
    report('changing');
    await node.transaction.perform(plan, (doing) => report('changing', doing));
    report('verifying');
    const { objections, last } = await prove(node.reader, changeHolds(host.spec, plan, before), host.timeouts.verify);
    if (last && objections.length === 0) {
      await node.transaction.commit(last.facts);
      const { status, settings, findings } = last.outcome;
      // A fault that the plan foresaw is now there to be seen, and is reported once.
      const past = notes.filter(({ id }) => !findings.some((finding) => finding.id === id));
      return { status: status === 'awaiting-join' ? status : 'changed', settings, findings: [...past, ...findings] };
    }
    causes = objections;
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    if (cause instanceof TransportError) return rollBack(context, undefined, plan, before, [cause.finding]);
    const failed = error('change-failed', { message: (cause as Error).message, remedy: 'Mend that, and apply again.' });
    causes = [failed, ...(cause instanceof ChangeError ? await newlyDown(node.reader, cause) : [])];
  }
  return rollBack(context, node, plan, before, causes);
}

/** systemctl only says that a start failed. The daemon says why. */
async function newlyDown(reader: Reader, { message }: ChangeError): Promise<Finding[]> {
  const checks = [...VITAL_SIGN].filter(([unit]) => message.includes(`restart ${unit}`));
  if (checks.length === 0) return [];
  return observe(reader, (facts) => checks.flatMap(([, check]) => check(facts))).catch(() => []);
}

/** Without `node`, the connection was lost and a new one is made. */
async function rollBack(
  context: HostContext,
  node: Link | undefined,
  plan: Plan,
  before: Facts,
  causes: Finding[],
): Promise<Partial<Outcome>> {
  const { host, run, report } = context;
  const failed = (message: string, remedy: string, ...more: Finding[]): Partial<Outcome> => ({
    status: 'failed',
    findings: [...causes, error('undo-failed', { message, remedy }), ...more],
  });
  report('undoing');
  try {
    const { reader, transaction } = node ?? (await link(context));
    const { status, log } = await transaction.undo();
    // The connection broke between the commit and its answer.
    if (status === 'committed') return { status: 'changed' };
    // Or before the run was opened.
    if (status === '') return { status: 'unreachable', findings: causes, plan: undefined, run: undefined };
    if (status !== 'undone') return failed(`The run could not be undone: ${log}`, byHand(run.id));
    const { objections, last } = await prove(reader, nodeIsAsBefore(host.spec, plan, before), host.timeouts.verify);
    if (objections.length > 0)
      return failed('The old files are back, but the node is not as it was.', byHand(run.id), ...objections);
    return { status: 'rolled-back', findings: causes, settings: last?.outcome.settings ?? [] };
  } catch (cause) {
    if (!(cause instanceof TransportError)) throw cause;
    const remedy = 'The node undoes the run when it sees the connection end; failing that, the next apply does.';
    return failed(`The state of the node is unknown. ${cause.message}`, remedy);
  }
}
