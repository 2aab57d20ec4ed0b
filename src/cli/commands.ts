import { InventoryError } from '../inventory/problems.ts';
import { hidePlaceholders } from '../inventory/tags.ts';
import { UsageError } from '../model/usage-error.ts';
import {
  inventoryAsJson,
  inventoryAsText,
  problemsAsJson,
  problemsAsText,
  warningsAsText,
} from '../report/inventory.ts';
import { wantsColor } from './color.ts';
import { BAD_USAGE } from './exit-codes.ts';
import type { CommandName, Options } from './options.ts';
import { inventoryFor } from './targets.ts';

/** They work from the node's own records, so a vault that is down does not keep anyone from going back. */
const WITHOUT_SPEC: CommandName[] = ['doctor', 'history', 'rollback', 'survey'];
const TAKES_ANSIBLE: CommandName[] = ['doctor', 'explain', 'history', 'survey'];

/** Gives the exit code. */
export async function runCommand(command: CommandName, file: string | undefined, options: Options): Promise<number> {
  try {
    if (command === 'cloud-init') return await (await import('./cloud-init.ts')).printUserData(file ?? '', options);
    if (options.nodeCondition && !options.local)
      throw new UsageError('--node-condition needs --local. For a fleet, declare driftCheck.nodeCondition.');
    const saved =
      options.plan === undefined ? undefined : await (await import('./plan-file.ts')).readPlanFile(options.plan);
    const inventory = await inventoryFor(
      file,
      { ...options, limit: options.limit ?? saved?.limit },
      TAKES_ANSIBLE.includes(command),
    );
    process.stderr.write(warningsAsText(inventory.warnings ?? [], wantsColor(process.stderr)));
    if (command !== 'validate') {
      if (inventory.hosts.length === 0)
        throw new UsageError(
          'the inventory has groups but no hosts. Add hosts, or use a group with `provision cloud-init --group`.',
        );
      // Loaded late: `validate` needs neither SSH nor the commands.
      const { contactHosts } = await import('./contact.ts');
      const hosts =
        (await inventory.withSecrets?.(inventory.hosts, !WITHOUT_SPEC.includes(command))) ?? inventory.hosts;
      return await contactHosts(command, { ...inventory, hosts }, file !== undefined, { ...options, saved });
    }
    process.stdout.write(hidePlaceholders(options.json ? inventoryAsJson(inventory) : inventoryAsText(inventory)));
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
