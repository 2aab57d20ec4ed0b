import type { Facts } from '../facts/facts.ts';
import type { Reader } from '../facts/reader.ts';
import type { Run, RunRecord } from '../model/journal.ts';
import type { Plan } from '../model/plan.ts';
import type { Phase } from '../model/result.ts';
import type { Host } from '../model/spec.ts';
import type { ReconnectingShell } from '../transport/reconnecting.ts';
import type { Permissions } from './propose.ts';
import type { Transaction } from './transaction.ts';

export interface HostContext {
  host: Host;
  run: Run;
  permissions: Permissions;
  shell: ReconnectingShell;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
  report(phase: Phase, detail?: string): void;
}

/** A run that is open on its node. */
export interface OpenRun {
  reader: Reader;
  transaction: Transaction;
  plan: Plan;
  record: RunRecord;
  before: Facts;
}
