import type { Journal, JournalEntry, RunRecord, RunStatus } from '../model/journal.ts';
import { STATE_DIRECTORY } from '../model/state.ts';
import type { FileTree } from './file-tree.ts';
import { readRecord } from './records.ts';

export function resolveJournal(files: FileTree): Journal {
  const note = (path: string): string | undefined => files.read(path)?.trim();
  const numbered = files.list(`${STATE_DIRECTORY}/runs`).flatMap(({ path }): [number, JournalEntry][] => {
    const [status, number, reason] = ['status', 'number', 'reason'].map((name) => note(`${path}/${name}`));
    // A folder with no status is a run that never opened.
    const record = status && readRecord<RunRecord>(files, `${path}/run.json`, 'before');
    if (!record) return [];
    const wasUndone = status !== 'open' && status !== 'committed';
    return [[Number(number), { ...record, status: status as RunStatus, reason: wasUndone ? reason : undefined }]];
  });
  return {
    runs: numbered.sort(([a], [b]) => b - a).map(([, entry]) => entry),
    pruned: note(`${STATE_DIRECTORY}/pruned`),
  };
}
