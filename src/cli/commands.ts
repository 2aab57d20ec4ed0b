import { LimitError, selectHosts } from '../fleet/limit.ts';
import { loadInventory } from '../inventory/load.ts';
import { InventoryError } from '../inventory/problems.ts';
import type { Command, ProgressEvent } from '../model/result.ts';
import type { Inventory } from '../model/spec.ts';
import { inventoryAsJson, problemsAsJson, resultsAsJson } from '../report/json.ts';
import { TextReport } from '../report/text.ts';
import { BAD_USAGE, exitCode } from './exit-codes.ts';

export interface Options {
  limit?: string;
  json?: boolean;
  verbose?: boolean;
  concurrency: number;
  disrupt?: boolean;
  reboot?: boolean;
  takeOver?: boolean;
  to?: string;
}

const ON_INTERRUPT: Partial<Record<Command, string>> = {
  apply: 'rolling back the open hosts',
  rollback: 'finishing the hosts that have begun',
};

function textFor(stream: NodeJS.WriteStream): TextReport {
  const forced = (process.env.FORCE_COLOR ?? '0') !== '0';
  return new TextReport(!process.env.NO_COLOR && (forced || (stream.isTTY && stream.hasColors()) === true));
}

/** A second signal ends the process as usual. Each node then undoes its open run by itself. */
function abortOnInterrupt(doing: string): AbortSignal {
  const controller = new AbortController();
  const interrupt = (): void => {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    process.stderr.write(`\nInterrupted: ${doing}. Press Ctrl-C again to leave that to them.\n`);
    controller.abort();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return controller.signal;
}

async function contactHosts(command: Command, inventory: Inventory, options: Options): Promise<number> {
  const { json, verbose = false, concurrency, disrupt = false, reboot = false, takeOver = false, to } = options;
  // Loaded late: `validate` needs neither SSH nor the engine.
  const { runOnFleet } = await import('../fleet/fleet.ts');
  const progress = textFor(process.stderr);
  const onProgress = (event: ProgressEvent): void => {
    if (verbose || event.phase !== 'reading') process.stderr.write(progress.progress(event));
  };
  const doing = ON_INTERRUPT[command];
  const signal = doing ? abortOnInterrupt(doing) : new AbortController().signal;
  const results = await runOnFleet(command, inventory, {
    concurrency,
    disrupt,
    reboot,
    takeOver,
    to,
    signal,
    onProgress,
  });
  process.stdout.write(
    json ? resultsAsJson(command, results) : textFor(process.stdout).results(command, results, verbose),
  );
  return exitCode(
    command,
    results.map(({ status }) => status),
  );
}

/** Gives the exit code. */
export async function runCommand(command: Command | 'validate', file: string, options: Options): Promise<number> {
  try {
    const { name, hosts } = await loadInventory(file);
    const inventory = { name, hosts: options.limit === undefined ? hosts : selectHosts(hosts, options.limit) };
    if (command !== 'validate') return await contactHosts(command, inventory, options);
    process.stdout.write(options.json ? inventoryAsJson(inventory) : textFor(process.stdout).inventory(inventory));
    return 0;
  } catch (cause) {
    if (!(cause instanceof InventoryError || cause instanceof LimitError)) throw cause;
    const problems = cause instanceof InventoryError ? cause.problems : [{ file, message: cause.message }];
    process.stderr.write(textFor(process.stderr).problems(problems));
    if (options.json) process.stdout.write(problemsAsJson(command, problems));
    return BAD_USAGE;
  }
}
