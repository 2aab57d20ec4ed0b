import type { Explanation } from './explanation.ts';
import type { Finding } from './finding.ts';
import type { Journal } from './journal.ts';
import type { Plan } from './plan.ts';
import type { Setting } from './setting.ts';

export type Command = 'plan' | 'apply' | 'check' | 'doctor' | 'explain' | 'history' | 'rollback' | 'bootstrap';

export type Status =
  | 'ok'
  | 'changed'
  | 'awaiting-join'
  | 'awaiting-reboot'
  | 'drifted'
  | 'blocked'
  | 'skipped'
  | 'refused'
  | 'rolled-back'
  | 'failed'
  | 'unreachable'
  | 'unchecked';

export interface Outcome {
  status: Status;
  settings: Setting[];
  findings: Finding[];
  plan?: Plan;
  /** The run in the node's journal, where one was opened. */
  run?: string;
  /** For `explain`. */
  explanations?: Explanation[];
  /** For `history`. */
  journal?: Journal;
  /** For `rollback`: the runs that it undid, newest first. */
  undone?: string[];
}

export interface HostResult extends Outcome {
  name: string;
}

export type Phase = 'reading' | 'rehearsing' | 'changing' | 'verifying' | 'undoing';

export interface ProgressEvent {
  host: string;
  phase: Phase;
  detail?: string;
}
