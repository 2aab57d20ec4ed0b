// The only code that writes to a node.
import type { Facts } from '../facts/facts.ts';
import { redact } from '../formats/redact.ts';
import { shellLibrary } from '../formats/templates.ts';
import { Refusal } from '../model/finding.ts';
import { describeOperation, type Plan } from '../model/plan.ts';
import { FORMAT_VERSION, STARTED_FILE, STATE_DIRECTORY, type StartedRecord } from '../model/state.ts';
import type { Shell } from '../transport/shell.ts';
import { allFiles, base64, digestOf, fileCall, operationCall, undoScript } from './primitives.ts';

const BUSY = 75;
/** Above the limits that the shell functions set themselves. */
const OPERATION_TIMEOUT_MS = 6 * 60_000;
const UNDO_TIMEOUT_MS = 20 * 60_000;

/** One `apply`. It has the same id on every host. */
export interface Run {
  id: string;
  inventory: string;
  /** user@machine of the controller. */
  operator: string;
}

/** A primitive failed on the node. */
export class ChangeError extends Error {}

export interface UndoResult {
  status: string;
  log: string;
}

export class Transaction {
  constructor(
    private readonly shell: Shell,
    readonly run: Run,
  ) {
    shell.load(shellLibrary('cri', 'change', 'run'));
  }

  /** Held until the connection ends. */
  async claim(): Promise<void> {
    const { id, operator } = this.run;
    const { code, stdout, stderr } = await this.shell.run(['claim', `run ${id} by ${operator}`]);
    if (code === BUSY) {
      const message = `The node is held by ${stdout.toString().trim() || 'another run'}.`;
      throw new Refusal('node-busy', { message, remedy: 'Try again when that run is over.' });
    }
    if (code !== 0) throw journalUnwritable(stderr);
  }

  /** Stores all that undo needs. Until this returns, nothing outside the journal has changed. */
  async open(plan: Plan, before: Facts): Promise<void> {
    const { id } = this.run;
    const folder = `${STATE_DIRECTORY}/runs/${id}`;
    const files = allFiles(plan);
    const record = {
      version: FORMAT_VERSION,
      ...this.run,
      startedAt: new Date().toISOString(),
      kubelet: before.kubelet.installed.version,
      containerd: before.containerd.installed.version.join('.'),
      directories: plan.directories,
      files: files.map(({ target, before: old, after }) => ({
        path: target,
        before: digestOf(old),
        after: digestOf(after),
      })),
      actions: plan.actions,
    };
    try {
      await Promise.all([
        this.must(['prepare_run', id]),
        ...files.flatMap(({ target, before: old }, number) =>
          old === null ? [] : this.must(['back_up', id, `${number}`, target]),
        ),
        this.must(['store', `${folder}/run.json`, base64(`${JSON.stringify(record, null, 2)}\n`)]),
        this.must(['store', `${folder}/undo.sh`, base64(undoScript(id, plan))]),
        this.recordStarted(before),
      ]);
      await this.must(['open_run', id]);
    } catch (cause) {
      throw cause instanceof ChangeError ? journalUnwritable(cause.message) : cause;
    }
  }

  /** Stops at the first failure. */
  async perform(plan: Plan, report: (doing: string) => void): Promise<void> {
    for (const directory of plan.directories) await this.change(`create ${directory}`, ['make_directory', directory]);
    for (const file of allFiles(plan)) await this.change(`change ${file.path}`, fileCall(file));
    if (plan.actions.length > 0) await this.change('write the journal', ['mark_activated', this.run.id]);
    for (const action of plan.actions) {
      report(describeOperation(action));
      await this.change(describeOperation(action), operationCall(action));
    }
  }

  async commit(verified: Facts): Promise<void> {
    await this.recordStarted(verified);
    await this.change('commit', ['set_status', this.run.id, 'committed']);
  }

  /** Runs a run's undo script, unless the run is over. The outcome is the node's word, not ours. */
  async undo(id = this.run.id): Promise<UndoResult> {
    const { stdout, stderr } = await this.shell.run(['undo_run', id], UNDO_TIMEOUT_MS);
    const lines = stdout.toString().trim().split('\n');
    return { status: lines.pop() ?? '', log: redact(lines.join('\n') || stderr) };
  }

  /** Once files change under a running kubelet, nothing else could tell what it started with. */
  private async recordStarted({ kubelet: { process }, system }: Facts): Promise<void> {
    if (!process) return;
    const kubelet = { invocation: system.kubelet.invocation, config: process.config, unit: process.unit };
    const record: StartedRecord = { version: FORMAT_VERSION, kubelet };
    await this.must(['store', STARTED_FILE, base64(`${JSON.stringify(record)}\n`)]);
  }

  private change(doing: string, call: string[]): Promise<void> {
    return this.must(['within_run', this.run.id, ...call], `Could not ${doing}: `);
  }

  private async must(call: string[], lead = ''): Promise<void> {
    const { code, stderr } = await this.shell.run(call, OPERATION_TIMEOUT_MS);
    if (code !== 0) throw new ChangeError(lead + (redact(stderr.split('\n')[0] ?? '') || `exit status ${code}`));
  }
}

function journalUnwritable(reason: string): Refusal {
  const message = `Cannot write the journal in ${STATE_DIRECTORY}: ${reason}`;
  return new Refusal('journal-unwritable', { message, remedy: 'Make room there, or mount it writable.' });
}
