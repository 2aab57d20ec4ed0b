import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import pLimit from 'p-limit';
import { type Bootstrap, bootstrap, resumeBootstrap } from '../engine/bootstrap.ts';
import { doctor, explain } from '../engine/doctor.ts';
import { runOnHost, TASKS, type Task } from '../engine/host.ts';
import type { Permissions } from '../engine/propose.ts';
import type { Trace } from '../facts/origins/trace.ts';
import { localUser } from '../formats/local-user.ts';
import type { HostResult, ProgressEvent } from '../model/result.ts';
import type { Host, Inventory } from '../model/spec.ts';
import { ReconnectingShell } from '../transport/reconnecting.ts';
import type { Shell } from '../transport/shell.ts';
import { connectSsh, type Patience } from '../transport/ssh.ts';
import { rollbackOnFleet } from './rollback.ts';

export type Job =
  | { command: keyof typeof TASKS }
  | ({ command: 'bootstrap' } & Bootstrap)
  | { command: 'resume' }
  | { command: 'rollback'; to?: string }
  | { command: 'doctor'; upgrade?: number }
  | { command: 'explain'; trace: Trace };

export interface FleetOptions extends Permissions {
  concurrency: number;
  /** The one host is this machine. */
  local: boolean;
  signal: AbortSignal;
  onProgress(event: ProgressEvent): void;
}

/** Where D-Bus or logind hangs, pam_systemd holds up each login for two minutes, with no answer to a keepalive. */
const SICK_NODE: Patience = { forSessionMs: 150_000, keepalive: { keepaliveInterval: 10_000, keepaliveCountMax: 15 } };

/** Sorts by time: 20261225T190950Z-3fa9. */
function newRunId(): string {
  return `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${randomBytes(2).toString('hex')}`;
}

/** The results are in the inventory's order. */
export function runOnFleet(job: Job, { name, hosts }: Inventory, options: FleetOptions): Promise<HostResult[]> {
  const run = { id: newRunId(), inventory: name, operator: `${localUser()}@${hostname()}` };
  const connect = async ({ ssh, timeouts }: Host): Promise<Shell> =>
    options.local
      ? (await import('../transport/local.ts')).connectLocal()
      : connectSsh(ssh, timeouts.connect, job.command === 'doctor' ? SICK_NODE : {});
  const onHosts = (task: Task, chosen = hosts): Promise<HostResult[]> =>
    pLimit(options.concurrency).map(chosen, async (host) => ({
      name: host.name,
      ...(await runOnHost(task, {
        host,
        run,
        permissions: options,
        shell: new ReconnectingShell(() => connect(host)),
        signal: options.signal,
        report: (phase, detail) => options.onProgress({ host: host.name, phase, detail }),
      })),
    }));
  switch (job.command) {
    case 'rollback':
      return rollbackOnFleet(hosts, job.to, onHosts);
    case 'bootstrap':
      return onHosts((context) => bootstrap(context, job));
    case 'resume':
      return onHosts(resumeBootstrap);
    case 'doctor':
      return onHosts((context) => doctor(context, job.upgrade));
    case 'explain':
      return onHosts((context) => explain(context, job.trace));
    default:
      return onHosts(TASKS[job.command]);
  }
}
