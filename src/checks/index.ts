import type { Facts } from '../facts/facts.ts';
import { CONTAINERD, KUBELET } from '../facts/system.ts';
import { type Finding, warning } from '../model/finding.ts';
import { runFolder } from '../model/journal.ts';
import type { Check } from './check.ts';
import { containerdCannotStart, criNotAnswering, criTableReplaced, driverMismatch } from './containerd.ts';
import {
  directiveSkipped,
  dropInIgnored,
  evictionDefaultsDropped,
  kubeletCannotStart,
  kubeletUnhealthy,
  podsCannotStart,
} from './kubelet.ts';
import { commandCopyIsStale } from './kubelet-command.ts';
import { logindConfigBroken, shutdownNotDelayed } from './logind.ts';

const runUnfinished: Check = ({ records: { unfinishedRun } }) => {
  if (!unfinishedRun) return [];
  const message = `Run ${unfinishedRun} is neither committed nor undone.`;
  return [
    warning('run-unfinished', { message, remedy: 'If no apply is under way, run one: it undoes that run first.' }),
  ];
};

const undoFailed: Check = ({ records: { latestRun, latestStatus } }) => {
  if (!latestRun || latestStatus !== 'undo-failed') return [];
  const folder = runFolder(latestRun);
  const message = `Run ${latestRun} was not wholly undone: see ${folder}/undo.log.`;
  return [warning('run-not-undone', { message, remedy: 'Mend the cause, and run `provision rollback`.' })];
};

/** By daemon. A run may not make one of these fail that passed before it. */
export const VITAL_SIGN: ReadonlyMap<string, Check> = new Map([
  [CONTAINERD, criNotAnswering],
  [KUBELET, kubeletUnhealthy],
]);

export const VITAL_CHECKS: readonly Check[] = [...VITAL_SIGN.values()];

/** Causes come before their symptoms. */
const CHECKS: readonly Check[] = [
  runUnfinished,
  undoFailed,
  containerdCannotStart,
  kubeletCannotStart,
  ...VITAL_CHECKS,
  podsCannotStart,
  directiveSkipped,
  driverMismatch,
  logindConfigBroken,
  shutdownNotDelayed,
  criTableReplaced,
  dropInIgnored,
  evictionDefaultsDropped,
  commandCopyIsStale,
];

export function findingsOf(facts: Facts): Finding[] {
  return CHECKS.flatMap((check) => check(facts));
}
