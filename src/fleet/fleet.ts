import { randomBytes } from 'node:crypto';
import { hostname, userInfo } from 'node:os';
import pLimit from 'p-limit';
import { runOnHost } from '../engine/host.ts';
import type { Permissions } from '../engine/propose.ts';
import type { Command, HostResult, ProgressEvent } from '../model/result.ts';
import type { Inventory } from '../model/spec.ts';
import { connectSsh } from '../transport/ssh.ts';

export interface FleetOptions extends Permissions {
  concurrency: number;
  onProgress(event: ProgressEvent): void;
}

/** Sorts by time: 20261225T190950Z-3fa9. */
function newRunId(): string {
  return `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${randomBytes(2).toString('hex')}`;
}

/** The results are in the inventory's order. */
export function runOnFleet(command: Command, { name, hosts }: Inventory, options: FleetOptions): Promise<HostResult[]> {
  const run = { id: newRunId(), inventory: name, operator: `${userInfo().username}@${hostname()}` };
  return pLimit(options.concurrency).map(hosts, async (host) => ({
    name: host.name,
    ...(await runOnHost(command, {
      host,
      run,
      permissions: options,
      connect: () => connectSsh(host.ssh, host.timeouts.connect),
      report: (phase, detail) => options.onProgress({ host: host.name, phase, detail }),
    })),
  }));
}
