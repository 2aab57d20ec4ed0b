import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import pLimit from 'p-limit';
import { runOnHost, TASKS, type Task } from '../engine/host.ts';
import type { Permissions } from '../engine/propose.ts';
import { localUser } from '../formats/local-user.ts';
import type { Command, HostResult, ProgressEvent } from '../model/result.ts';
import type { Host, Inventory } from '../model/spec.ts';
import { ReconnectingShell } from '../transport/reconnecting.ts';
import { connectSsh } from '../transport/ssh.ts';
import { rollbackOnFleet } from './rollback.ts';

export interface FleetOptions extends Permissions {
  concurrency: number;
  /** For `rollback`: the last run to keep. */
  to?: string;
  signal: AbortSignal;
  onProgress(event: ProgressEvent): void;
}

/** Sorts by time: 20261225T190950Z-3fa9. */
function newRunId(): string {
  return `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${randomBytes(2).toString('hex')}`;
}

/** The results are in the inventory's order. */
export function runOnFleet(command: Command, { name, hosts }: Inventory, options: FleetOptions): Promise<HostResult[]> {
  const run = { id: newRunId(), inventory: name, operator: `${localUser()}@${hostname()}` };
  const onHosts = (task: Task, chosen: Host[]): Promise<HostResult[]> =>
    pLimit(options.concurrency).map(chosen, async (host) => ({
      name: host.name,
      ...(await runOnHost(task, {
        host,
        run,
        permissions: options,
        shell: new ReconnectingShell(() => connectSsh(host.ssh, host.timeouts.connect)),
        signal: options.signal,
        report: (phase, detail) => options.onProgress({ host: host.name, phase, detail }),
      })),
    }));
  return command === 'rollback' ? rollbackOnFleet(hosts, options.to, onHosts) : onHosts(TASKS[command], hosts);
}
