import type { Phase } from '../model/result.ts';
import type { Host } from '../model/spec.ts';
import type { ReconnectingShell } from '../transport/reconnecting.ts';
import type { Permissions } from './propose.ts';
import type { Run } from './transaction.ts';

export interface HostContext {
  host: Host;
  run: Run;
  permissions: Permissions;
  shell: ReconnectingShell;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
  report(phase: Phase, detail?: string): void;
}
