// What earlier runs left on the node.
import { Refusal } from '../model/finding.ts';
import { getIn, type Json } from '../model/json.ts';
import {
  FORMAT_VERSION,
  type NodeState,
  STARTED_FILE,
  STATE_DIRECTORY,
  STATE_FILE,
  type StartedRecord,
} from '../model/state.ts';
import type { FileTree } from './file-tree.ts';

export interface Records {
  state?: NodeState;
  started?: StartedRecord;
  /** A run that is neither committed nor undone: under way, or left by a controller that died. */
  unfinishedRun?: string;
}

function readRecord<T>(files: FileTree, file: string, member: string): T | undefined {
  const text = files.read(file);
  if (text === undefined) return undefined;
  let record: Json = null;
  try {
    record = JSON.parse(text);
  } catch {
    // The parser's message would quote the file, which can hold secrets.
  }
  const version = getIn(record, ['version']);
  if (version === FORMAT_VERSION && getIn(record, [member])) return record as T;
  const newer = Number(version) > FORMAT_VERSION;
  throw new Refusal('state-unreadable', {
    message: newer ? `${file} has format ${version}, from a newer provision.` : `${file} is damaged.`,
    remedy: newer ? 'Upgrade provision.' : 'Delete it. provision then forgets what its earlier edits replaced.',
    source: { file },
  });
}

export function resolveRecords(files: FileTree): Records {
  const latest = files.stat(`${STATE_DIRECTORY}/latest`)?.link?.split('/').at(-1);
  const status = files.read(`${STATE_DIRECTORY}/latest/status`)?.trim();
  return {
    state: readRecord(files, STATE_FILE, 'edits'),
    started: readRecord(files, STARTED_FILE, 'kubelet'),
    unfinishedRun: status === 'open' || status === 'undoing' ? latest : undefined,
  };
}
