// The only code that writes to a node.
import type { Facts } from '../facts/facts.ts';
import { nodeBusy } from '../facts/records.ts';
import { digestOf } from '../formats/digest.ts';
import { redact } from '../formats/redact.ts';
import { shellCommand } from '../formats/shell.ts';
import { render, shellLibrary } from '../formats/templates.ts';
import { Refusal } from '../model/finding.ts';
import { allActions, allFiles, type Plan } from '../model/plan.ts';
import { FORMAT_VERSION, STARTED_FILE, STATE_DIRECTORY, type StartedRecord } from '../model/state.ts';
import type { Shell } from '../transport/shell.ts';
import { base64, type Primitive, SHARED_LIBRARY, undoScript } from './primitives.ts';

const BUSY = 75;
const CLOSED = 76;
/** Above the limits that the shell functions set themselves. */
const TIMEOUT_MS = 35 * 60_000;

/** One `apply`. It has the same id on every host. */
export interface Run {
  id: string;
  inventory: string;
  /** user@machine of the controller. */
  operator: string;
}

/** A primitive failed on the node. */
export class ChangeError extends Error {}

/** The node has ended the run by itself. */
export class RunClosed extends Error {}

export interface RunState {
  /** As in the journal, or `rebooted` for an open run in its new boot. Empty for a run that was never opened. */
  status: string;
  /** What the undo script has said. */
  log: string;
}

export class Transaction {
  private step = 0;

  constructor(
    private readonly shell: Shell,
    private readonly id: string,
  ) {
    shell.load(`${shellLibrary(...SHARED_LIBRARY, 'run')}\n${shellCommand(['use_run', id])}`);
  }

  /** Stores all that undo needs, takes the node and arms its switch. After a `Refusal`, nothing has changed. */
  async open(run: Run, plan: Plan, before: Facts, confirmMs: number): Promise<void> {
    const values = { stateDirectory: STATE_DIRECTORY, confirmSeconds: Math.ceil(confirmMs / 1000) };
    const units = ['provision-undo.service', ...(plan.trial ? ['provision-trial.service'] : [])];
    const stored = [
      ['run.json', `${JSON.stringify(runRecord(run, plan, before), null, 2)}\n`],
      ['undo.sh', undoScript(this.id, plan, values.confirmSeconds)],
      ...units.map((unit) => [unit, render(unit, values)]),
    ];
    const calls = [
      ['prepare_run'],
      ...allFiles(plan).flatMap(({ target, before: old }, number) =>
        old === null ? [] : [['back_up', `${number}`, target, digestOf(old)]],
      ),
      ...stored.map(([name, text = '']) => ['store', `${STATE_DIRECTORY}/runs/${this.id}/${name}`, base64(text)]),
    ];
    const replies = await Promise.all(calls.map((call) => this.shell.run(call, TIMEOUT_MS)));
    const { code, stdout, stderr } =
      replies.find((reply) => reply.code !== 0) ??
      (await this.shell.run(['open_run', before.records.latestRun ?? ''], TIMEOUT_MS));
    if (code === 0) return this.recordStarted(before);
    await this.shell.run(['discard_run']);
    if (code === BUSY) throw nodeBusy(stdout.toString());
    throw new Refusal('run-not-opened', {
      message: `Cannot open the run: ${firstLine(stderr)}`,
      remedy: `${STATE_DIRECTORY} and /etc must be writable and have room. Then apply again.`,
    });
  }

  async perform({ call, doing }: Primitive): Promise<void> {
    const { code, stderr } = await this.shell.run(['within_run', `${++this.step}`, ...call], TIMEOUT_MS);
    if (code === CLOSED) throw new RunClosed();
    if (code !== 0) throw new ChangeError(`Could not ${doing}: ${firstLine(stderr) || `exit status ${code}`}`);
  }

  async commit(verified: Facts): Promise<void> {
    await this.recordStarted(verified);
    await this.perform({ call: ['commit_run'], doing: 'commit' });
  }

  state(): Promise<RunState> {
    return this.stateFrom('run_state');
  }

  /** Runs the undo script, unless the run is over. The outcome is the node's word, not ours. */
  undo(): Promise<RunState> {
    return this.stateFrom('undo_run');
  }

  /** A run that is only just opening looks abandoned too, so the node decides, under its lock. */
  undoIfAbandoned(): Promise<RunState> {
    return this.stateFrom('undo_run', '--if-abandoned');
  }

  private async stateFrom(...call: string[]): Promise<RunState> {
    const { stdout } = await this.shell.run(call, TIMEOUT_MS);
    const lines = stdout.toString().trim().split('\n');
    return { status: lines.pop() ?? '', log: redact(lines.join('\n')) };
  }

  /** Once files change under a running kubelet, nothing else could tell what it started with. */
  private async recordStarted({ kubelet: { process }, system }: Facts): Promise<void> {
    if (!process) return;
    const kubelet = { invocation: system.kubelet.invocation, config: process.config, unit: process.unit };
    const record: StartedRecord = { version: FORMAT_VERSION, kubelet };
    const call = ['store', STARTED_FILE, base64(`${JSON.stringify(record)}\n`)];
    await this.perform({ call, doing: 'write the journal' });
  }
}

function firstLine(stderr: string): string {
  return redact(stderr.split('\n')[0] ?? '');
}

function runRecord(run: Run, plan: Plan, before: Facts): object {
  return {
    version: FORMAT_VERSION,
    ...run,
    startedAt: new Date().toISOString(),
    kubelet: before.kubelet.installed.version,
    containerd: before.containerd.installed.version.join('.'),
    directories: plan.directories,
    files: allFiles(plan).map(({ target, before: old, after }) => ({
      path: target,
      before: digestOf(old),
      after: digestOf(after),
    })),
    actions: allActions(plan),
  };
}
