// A node's journal as both the text and the JSON report show it.
import { isDeepStrictEqual } from 'node:util';
import type { Journal, RecordedBaseline, RunStatus } from '../model/journal.ts';
import { describeOperation } from '../model/operations.ts';
import { STATE_FILE } from '../model/state.ts';
import type { Json } from '../util/json.ts';
import { redactLines, redactValue } from '../util/redact.ts';

export interface PastRun {
  id: string;
  status: RunStatus;
  startedAt: string;
  operator: string;
  inventory: string;
  message?: string;
  reason?: string;
  /** `wanted` is null for a setting that the run withdrew. */
  settings: { key: string; was: Json; wanted: Json }[];
  files: string[];
  actions: string[];
}

/** A setting that held already was not this run's doing. */
function changeOf(
  { key, wanted, live, next, ...holding }: RecordedBaseline['settings'][number],
  { down }: RecordedBaseline,
): PastRun['settings'] {
  const { liveHolds = isDeepStrictEqual(live, wanted), nextHolds = isDeepStrictEqual(next, wanted) } = holding;
  // A daemon that was down had no live value.
  if (wanted !== null && (liveHolds || (live === null && down.length > 0)) && nextHolds) return [];
  const was = wanted === null || !liveHolds ? live : next;
  return [{ key, was: redactValue(key, was), wanted: redactValue(key, wanted) }];
}

export function pastRuns({ runs }: Journal): PastRun[] {
  return runs.map(({ id, status, startedAt, operator, inventory, message, reason, before, files, actions }) => ({
    id,
    status,
    startedAt,
    operator,
    inventory,
    message: typeof message === 'string' ? redactLines(message) : undefined,
    reason,
    settings: before.settings.flatMap((setting) => changeOf(setting, before)),
    files: files.filter(({ path, forTrial }) => path !== STATE_FILE && !forTrial).map(({ path }) => path),
    actions: actions.map(describeOperation),
  }));
}
