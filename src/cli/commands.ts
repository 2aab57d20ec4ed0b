import { isSea } from 'node:sea';
import type { Job } from '../fleet/fleet.ts';
import { InventoryError } from '../inventory/problems.ts';
import type { Command, ProgressEvent } from '../model/result.ts';
import type { Inventory } from '../model/spec.ts';
import { UsageError } from '../model/usage-error.ts';
import { inventoryAsJson, problemsAsJson, resultsAsJson } from '../report/json.ts';
import { TextReport } from '../report/text.ts';
import type { Secrets } from '../transport/connector.ts';
import type { CloudInitOptions } from './cloud-init.ts';
import { BAD_USAGE, exitCode } from './exit-codes.ts';
import { writeMetrics } from './metrics-file.ts';
import type { Screen } from './screen.ts';
import { inventoryFor, type Targets } from './targets.ts';
import { readTextFile } from './text-file.ts';

export type CommandName = Command | 'validate' | 'cloud-init';

export interface Options extends Targets, CloudInitOptions {
  json?: boolean;
  verbose?: boolean;
  concurrency?: number;
  disrupt?: boolean;
  reboot?: boolean;
  takeOver?: boolean;
  to?: string;
  /** A minor version. */
  kubernetes?: number;
  /** For `explain`. */
  key?: string;
  metricsFile?: string;
  thenScript?: string;
  resume?: boolean;
  askSudoPassword?: boolean;
}

const ON_INTERRUPT: Partial<Record<Command, string>> = {
  apply: 'rolling back the open hosts',
  rollback: 'finishing the hosts that have begun',
};

function textFor(stream: NodeJS.WriteStream): TextReport {
  const forced = (process.env.FORCE_COLOR ?? '0') !== '0';
  const colored = !process.env.NO_COLOR && (forced || (stream.isTTY && stream.hasColors()) === true);
  return new TextReport(colored, stream.columns || Infinity);
}

/** A second signal ends the process as usual. Each node then undoes its open run by itself. */
function abortOnInterrupt(doing: string, screen: Screen): AbortSignal {
  const controller = new AbortController();
  const interrupt = (): void => {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    screen.say(`\nInterrupted: ${doing}. Press Ctrl-C again to leave that to them.`);
    controller.abort();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return controller.signal;
}

async function secretsFor(screen: Screen, askSudoPassword = false): Promise<Secrets> {
  const { PROVISION_SUDO_PASSWORD: password, PROVISION_SSH_PASSPHRASE: passphrase } = process.env;
  // ssh, kubectl and their helpers have no use for these.
  delete process.env.PROVISION_SUDO_PASSWORD;
  delete process.env.PROVISION_SSH_PASSPHRASE;
  const sudoPassword = askSudoPassword ? await screen.askSecret('sudo password: ') : password || undefined;
  if (askSudoPassword && sudoPassword === undefined)
    throw new UsageError('--ask-sudo-password needs a terminal. Without one, set PROVISION_SUDO_PASSWORD.');
  return { sudoPassword, askPassphrase: async (file) => passphrase || screen.askSecret(`Passphrase for ${file}: `) };
}

async function jobFor(command: Command, hasInventory: boolean, options: Options): Promise<Job> {
  const { to, kubernetes, key = '', thenScript, resume } = options;
  if (command === 'rollback') return { command, to };
  if (command === 'doctor') return { command, upgrade: kubernetes };
  if (command === 'check' && !hasInventory) return { command: 'selfCheck' };
  if (command === 'bootstrap') {
    const self = isSea() ? [process.execPath] : process.argv.slice(0, 2);
    return resume
      ? { command: 'resume' }
      : { command, self, thenCommand: thenScript && (await readTextFile(thenScript, '--then-script')) };
  }
  if (command !== 'explain') return { command };
  const { keyAdvice, traceOf } = await import('../facts/origins/index.ts');
  const trace = traceOf(key);
  if (!trace) throw new UsageError(`"${key}" is not a key that can be explained. ${keyAdvice(key)}`);
  return { command, trace };
}

async function contactHosts(command: Command, job: Job, inventory: Inventory, options: Options): Promise<number> {
  const {
    json,
    verbose = false,
    concurrency = 1,
    disrupt = false,
    reboot = false,
    takeOver = false,
    local = false,
  } = options;
  // Loaded late: `validate` needs neither SSH nor the engine.
  const { runOnFleet } = await import('../fleet/fleet.ts');
  const screen = new (await import('./screen.ts')).Screen(inventory.hosts.length, textFor(process.stderr), verbose);
  const secrets = await secretsFor(screen, options.askSudoPassword);
  const doing = ON_INTERRUPT[command];
  const signal = doing ? abortOnInterrupt(doing, screen) : new AbortController().signal;
  const onProgress = (event: ProgressEvent): void => screen.show(event);
  const results = await runOnFleet(job, inventory, {
    concurrency,
    disrupt,
    reboot,
    takeOver,
    local,
    signal,
    onProgress,
    ...secrets,
  });
  screen.close();
  process.stdout.write(
    json ? resultsAsJson(command, results) : textFor(process.stdout).results(command, results, verbose),
  );
  if (options.metricsFile !== undefined && !(await writeMetrics(options.metricsFile, results))) return 1;
  return exitCode(
    command,
    results.map(({ status }) => status),
  );
}

/** Gives the exit code. */
export async function runCommand(command: CommandName, file: string | undefined, options: Options): Promise<number> {
  try {
    if (command === 'cloud-init') return await (await import('./cloud-init.ts')).printUserData(file ?? '', options);
    const inventory = await inventoryFor(file, options);
    if (command !== 'validate')
      return await contactHosts(command, await jobFor(command, file !== undefined, options), inventory, options);
    process.stdout.write(options.json ? inventoryAsJson(inventory) : textFor(process.stdout).inventory(inventory));
    return 0;
  } catch (cause) {
    if (!(cause instanceof InventoryError || cause instanceof UsageError)) throw cause;
    const problems =
      cause instanceof InventoryError ? cause.problems : [{ file: file ?? 'provision', message: cause.message }];
    process.stderr.write(textFor(process.stderr).problems(problems));
    if (options.json) process.stdout.write(problemsAsJson(command, problems));
    return BAD_USAGE;
  }
}
