// A node's journal as both the text and the JSON report show it.
import { isDeepStrictEqual } from 'node:util';
import { redactValue } from '../formats/redact.ts';
import type { Journal, RunStatus } from '../model/journal.ts';
import type { Json } from '../model/json.ts';
import { describeOperation } from '../model/plan.ts';
import { STATE_FILE } from '../model/state.ts';

export interface PastRun {
  id: string;
  status: RunStatus;
  startedAt: string;
  operator: string;
  inventory: string;
  reason?: string;
  /** `wanted` is null for a setting that the run withdrew. */
  settings: { key: string; was: Json; wanted: Json }[];
  files: string[];
  actions: string[];
}

export function pastRuns({ runs }: Journal): PastRun[] {
  return runs.map(({ id, status, startedAt, operator, inventory, reason, before, files, actions }) => ({
    id,
    status,
    startedAt,
    operator,
    inventory,
    reason,
    settings: before.settings.flatMap(({ key, wanted, live, next }) => {
      // A setting that held already was not this run's doing.
      const was = [live, next].find((value) => wanted === null || !isDeepStrictEqual(value, wanted));
      return was === undefined ? [] : [{ key, was: redactValue(key, was), wanted: redactValue(key, wanted) }];
    }),
    files: files.filter(({ path, forTrial }) => path !== STATE_FILE && !forTrial).map(({ path }) => path),
    actions: actions.map(describeOperation),
  }));
}
