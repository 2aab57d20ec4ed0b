// Which hosts a command is for.
import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { selectHosts } from '../fleet/limit.ts';
import { hostAt } from '../inventory/connection.ts';
import { openInventory } from '../inventory/open.ts';
import { InventoryError } from '../inventory/problems.ts';
import type { Host, Inventory } from '../model/spec.ts';
import { UsageError } from '../model/usage-error.ts';

export interface Targets {
  limit?: string;
  host?: Host[];
  local?: boolean;
}

function withoutInventory({ host = [], local }: Targets): Inventory {
  if (!local && host.length === 0)
    throw new UsageError(
      'Name an inventory, or this machine with --local. doctor, explain, history and survey also take --host.',
    );
  return { name: '', hosts: local ? [{ ...(hostAt('localhost') as Host), name: hostname() }] : host };
}

export async function inventoryFor(
  file: string | undefined,
  targets: Targets,
  takesAnsible = false,
): Promise<Inventory> {
  if (file !== undefined && targets.host)
    throw new UsageError('--host takes the place of an inventory. To pick a host from one, use --limit.');
  if (file !== undefined && takesAnsible && !/\.(?:ya?ml|json|ini)$|\//.test(file) && !existsSync(file))
    throw new InventoryError([
      { file, message: 'no such file', remedy: `Give the path of an inventory, or for a host, --host ${file}.` },
    ]);
  const { hosts: all, ...inventory } =
    file === undefined ? withoutInventory(targets) : await openInventory(file, takesAnsible);
  const hosts = targets.limit === undefined ? all : selectHosts(all, targets.limit);
  if (targets.local && hosts.length > 1) {
    throw new UsageError(
      `--local is for exactly one host, and there are ${hosts.length}. Say with --limit which is this machine.`,
    );
  }
  return { ...inventory, hosts };
}
