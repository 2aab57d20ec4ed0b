// What earlier runs left on the node.

import type { StoredState } from '../formats/stored-state.ts';
import { stateFromStored } from '../formats/stored-state.ts';
import { Refusal } from '../model/finding.ts';
import {
  FORMAT_VERSION,
  type NodeState,
  STARTED_FILE,
  STATE_DIRECTORY,
  STATE_FILE,
  type StartedRecord,
} from '../model/state.ts';
import { getIn, isObject, type Json } from '../util/json.ts';
import { remember } from '../util/remember.ts';
import type { FileTree } from './file-tree.ts';
import { startMarkerOf } from './systemd/service.ts';

export interface Records {
  state?: NodeState;
  started?: StartedRecord;
  latestRun?: string;
  latestStatus?: string;
  /** The latest run, if it is neither committed nor undone. */
  unfinishedRun?: string;
  /** Who has the unfinished run, while its watchdog is armed. Without one, the run is abandoned. */
  holder?: string;
}

export function nodeBusy(holder: string): Refusal {
  return new Refusal('node-busy', {
    message: `The node is held by ${holder.trim() || 'another run'}.`,
    remedy: 'Try again when that is over. If its controller is gone, the node undoes it after timeouts.confirm.',
  });
}

/** Null for one that is missing or damaged. Throws `Refusal` for one from a newer release. */
export function parseRecord(files: FileTree, file: string): Json {
  const text = files.read(file) ?? '';
  let record: Json = null;
  try {
    record = JSON.parse(text);
  } catch {
    // The parser's message would quote the file, which can hold secrets.
  }
  const version = getIn(record, ['version']);
  if (Number(version) > FORMAT_VERSION) {
    const message = `${file} has format ${version}, from a newer provision.`;
    throw new Refusal('state-unreadable', { message, remedy: 'Upgrade provision.', source: { file } });
  }
  return version === FORMAT_VERSION ? record : null;
}

/** Throws `Refusal` for a record of another format, or one in which any of `members` is no map. */
export function readRecord<T>(files: FileTree, file: string, ...members: string[]): T | undefined {
  if (files.read(file) === undefined) return undefined;
  const record = parseRecord(files, file);
  if (members.every((member) => isObject(getIn(record, [member])))) return record as T;
  const remedy = 'Delete it. provision then forgets what it recorded there.';
  throw new Refusal('state-unreadable', { message: `${file} is damaged.`, remedy, source: { file } });
}

export function latestRun(files: FileTree): { id?: string; status?: string } {
  return {
    id: files.stat(`${STATE_DIRECTORY}/latest`)?.link?.split('/').at(-1),
    status: files.read(`${STATE_DIRECTORY}/latest/status`)?.trim(),
  };
}

/** It is the largest, and is asked for many times in each look. */
const startedRecords = new WeakMap<Buffer, StartedRecord | undefined>();

function readStarted(files: FileTree): StartedRecord | undefined {
  const read = (): StartedRecord | undefined => readRecord(files, STARTED_FILE, 'kubelet');
  const bytes = files.read(STARTED_FILE) === undefined ? undefined : files.stat(STARTED_FILE)?.bytes;
  return bytes && remember(startedRecords, bytes, read);
}

export function resolveRecords(files: FileTree): Records {
  return files.once('records', () => loadRecords(files));
}

function loadRecords(files: FileTree): Records {
  const { id, status } = latestRun(files);
  const unfinishedRun = status === 'open' || status === 'undoing' ? id : undefined;
  const armed = unfinishedRun && files.stat(startMarkerOf(`provision-switch-${id}.service`));
  const stored = readRecord<StoredState>(files, STATE_FILE, 'spec', 'edits');
  return {
    state: stored && stateFromStored(stored),
    started: readStarted(files),
    latestRun: id,
    latestStatus: status,
    unfinishedRun,
    holder: armed ? files.read(`${STATE_DIRECTORY}/latest/holder`) : undefined,
  };
}
