import type { Reader } from '../facts/reader.ts';
import type { Finding } from '../model/finding.ts';
import type { Baseline, Run } from '../model/journal.ts';
import type { Plan } from '../model/plan.ts';
import type { Phase } from '../model/result.ts';
import type { Host, Spec } from '../model/spec.ts';
import type { ReconnectingShell } from '../transport/reconnecting.ts';
import type { Permissions } from './propose.ts';
import type { Transaction } from './transaction.ts';

/** The host as its cluster sees it. */
export interface ClusterNode {
  /** Cordons it and evicts its pods. Throws `Refusal`. */
  drain(): Promise<void>;
  /** For a drained node that was Ready before: gives what stands against it now. */
  awaitReady(plan: Plan): Promise<Finding[]>;
}

export interface HostContext {
  host: Host;
  run: Run;
  permissions: Permissions;
  shell: ReconnectingShell;
  /** With `rollout.drain`. */
  cluster?: ClusterNode;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
  report(phase: Phase, detail?: string): void;
}

/** What verify needs to know of the node as the run found it. Plain data, so that it can outlast a reboot. */
export interface Outset extends Pick<Baseline, 'down' | 'awaitingJoin'> {
  /** The one that was committed before this run. */
  spec: Spec;
  /** How many were running. */
  containers: number;
  sandboxImage?: string;
}

/** A run that is open on its node. */
export interface OpenRun {
  reader: Reader;
  transaction: Transaction;
  plan: Plan;
  outset: Outset;
}
