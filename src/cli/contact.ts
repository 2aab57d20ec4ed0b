// Runs a command on its hosts, and prints the results.

import { isSea } from 'node:sea';
import { isUnpublished } from '../commands/check-and-publish.ts';
import { type Job, runOnFleet } from '../fleet/fleet.ts';
import { specOfSections } from '../inventory/surveyed/spec.ts';
import type { Command, ProgressEvent } from '../model/result.ts';
import type { Inventory } from '../model/spec.ts';
import { UsageError } from '../model/usage-error.ts';
import { resultsAsJson } from '../report/json.ts';
import { printedInventory } from '../report/printed-inventory.ts';
import { TextReport } from '../report/text.ts';
import type { Approval } from '../run/context.ts';
import type { Secrets } from '../transport/connector.ts';
import { keepHeapSmall } from '../util/heap.ts';
import { wantsColor } from './color.ts';
import { detailedExitCode, exitCode, exitCodeFailingOn } from './exit-codes.ts';
import { writeMetrics } from './metrics-file.ts';
import type { Options } from './options.ts';
import { Screen } from './screen.ts';
import { readTextFile } from './text-file.ts';

const ON_INTERRUPT: Partial<Record<Command, string>> = {
  apply: 'undoing the runs that are open',
  rollback: 'finishing the hosts that have begun',
};

/** Few commands need it, and it takes long to load. */
const planFile = (): Promise<typeof import('./plan-file.ts')> => import('./plan-file.ts');

function textFor(stream: NodeJS.WriteStream): TextReport {
  return new TextReport(wantsColor(stream), stream.columns || Infinity);
}

/** A second signal ends the process as usual. Each node then undoes its open run by itself. */
function abortOnInterrupt(doing: string, screen: Screen): AbortSignal {
  const controller = new AbortController();
  const interrupt = (): void => {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    screen.say(
      `\nInterrupted: ${doing}. Press Ctrl-C again to quit now; each node then undoes its open run by itself.`,
    );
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

async function jobFor(command: Command, hasInventory: boolean, options: Options, approval?: Approval): Promise<Job> {
  const { to, kubernetes, key = '', thenScript, resume, dryRun, message } = options;
  if (command === 'apply') return { command, approval, message };
  if (command === 'rollback') return { command, to, dryRun };
  if (command === 'doctor') return { command, upgrade: kubernetes };
  if (command === 'check' && options.nodeCondition) return { command: 'checkAndPublish', hasInventory };
  if (command === 'check') {
    // A job or an alert that acts on findings must hear of all that there are.
    const depth = options.failOn || options.metricsFile !== undefined ? 'doctor' : 'always';
    return { command: hasInventory ? command : 'checkRecordedSpec', depth };
  }
  if (command === 'bootstrap') {
    const self = isSea() ? [process.execPath] : process.argv.slice(0, 2);
    return resume
      ? { command: 'resume' }
      : { command, self, thenCommand: thenScript && (await readTextFile(thenScript, '--then-script')) };
  }
  if (command === 'survey') return { command, specOf: options.printInventory ? specOfSections : undefined };
  if (command !== 'explain') return { command };
  const { keyAdvice, traceOf } = await import('../facts/origins/index.ts');
  const trace = traceOf(key);
  if (!trace) throw new UsageError(`"${key}" is not a key that can be explained. ${keyAdvice(key)}`);
  return { command, trace };
}

/** Gives the exit code. */
export async function contactHosts(
  command: Command,
  inventory: Inventory,
  hasFile: boolean,
  options: Options,
): Promise<number> {
  if (options.out !== undefined) await (await planFile()).refuseToReplaceOtherFile(options.out);
  const approval = options.saved && (await planFile()).approvalFor(inventory, options.saved, options.plan ?? '');
  // A dry run reads, and ends, as a plan does.
  const shownAs = options.dryRun ? 'plan' : command;
  const job = await jobFor(command, hasFile, options, approval);
  const {
    json,
    verbose = false,
    concurrency = 1,
    disrupt = false,
    reboot = false,
    takeOver = false,
    local = false,
  } = options;
  const screen = new Screen(inventory.hosts.length, textFor(process.stderr), verbose);
  const secrets = await secretsFor(screen, options.askSudoPassword);
  const doing = ON_INTERRUPT[shownAs];
  const signal = doing ? abortOnInterrupt(doing, screen) : new AbortController().signal;
  const onProgress = (event: ProgressEvent): void => screen.show(event);
  // Only now, since V8 takes no saved bytecode after a flag has changed.
  keepHeapSmall();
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
  if (options.printInventory) {
    process.stderr.write(textFor(process.stderr).findings(results));
    process.stdout.write(printedInventory(inventory, results));
  } else {
    process.stdout.write(
      json ? resultsAsJson(command, results) : textFor(process.stdout).results(shownAs, results, verbose),
    );
  }
  if (options.metricsFile !== undefined && !(await writeMetrics(options.metricsFile, results))) return 1;
  if (
    options.out !== undefined &&
    !(await (await planFile()).writePlanFile(options.out, inventory, results, options.limit))
  )
    return 1;
  if (results.some(isUnpublished)) return 1;
  if (options.failOn) return exitCodeFailingOn(options.failOn, results);
  const statuses = results.map(({ status }) => status);
  return options.detailedExitcode ? detailedExitCode(statuses) : exitCode(shownAs, statuses);
}
