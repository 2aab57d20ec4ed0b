import { InventoryError } from '../inventory/problems.ts';
import type { Command } from '../model/result.ts';
import { UsageError } from '../model/usage-error.ts';
import { inventoryAsJson, inventoryAsText, problemsAsJson, problemsAsText } from '../report/inventory.ts';
import type { CloudInitOptions } from './cloud-init.ts';
import { wantsColor } from './color.ts';
import { BAD_USAGE } from './exit-codes.ts';
import { inventoryFor, type Targets } from './targets.ts';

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

/** Gives the exit code. */
export async function runCommand(command: CommandName, file: string | undefined, options: Options): Promise<number> {
  try {
    if (command === 'cloud-init') return await (await import('./cloud-init.ts')).printUserData(file ?? '', options);
    const inventory = await inventoryFor(file, options);
    if (command !== 'validate') {
      // Loaded late: `validate` needs neither SSH nor the engine.
      const { contactHosts } = await import('./contact.ts');
      return await contactHosts(command, inventory, file !== undefined, options);
    }
    process.stdout.write(options.json ? inventoryAsJson(inventory) : inventoryAsText(inventory));
    return 0;
  } catch (cause) {
    if (!(cause instanceof InventoryError || cause instanceof UsageError)) throw cause;
    const problems =
      cause instanceof InventoryError ? cause.problems : [{ file: file ?? 'provision', message: cause.message }];
    process.stderr.write(problemsAsText(problems, wantsColor(process.stderr)));
    if (options.json) process.stdout.write(problemsAsJson(command, problems));
    return BAD_USAGE;
  }
}
