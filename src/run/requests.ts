// A plan as calls to the functions of templates/shell.

import type { Operation } from '../model/operations.ts';
import { rulesOf } from '../model/operations.ts';
import type { StageName } from '../model/plan.ts';
import { allFiles, type CanaryPod, type FileChange, type Plan, stagesOf, statesOf } from '../model/plan.ts';
import { digestOf } from '../util/digest.ts';

/** What a run and its undo script both need. */
export const SHARED_LIBRARY = [
  'files',
  'journal',
  'watchdog',
  'cri',
  'daemons',
  'kernel',
  'boot',
  'executable',
  'cluster',
  'node-condition',
];

/** One request that changes the node. */
export interface WriteRequest {
  call: string[];
  /** Completes "Could not …". */
  doing: string;
  /** It takes long enough to be worth a line of progress. */
  slow?: boolean;
  operation?: Operation;
}

export function base64(content: string): string {
  return Buffer.from(content).toString('base64');
}

export function fileCall(file: FileChange): string[] {
  const { target, after, afterKind, owner = '' } = file;
  const [{ before }, mode] = [statesOf(file), file.mode?.toString(8) ?? ''];
  if (after === null) return ['remove_file', target, before];
  if (afterKind === 'link') return ['write_link', target, before, after];
  if (afterKind === 'directory') return ['write_directory', target, before, (mode || '755').padStart(5, '0'), owner];
  return ['write_file', target, before, mode, owner, base64(after)];
}

/** The arguments by which the shell functions know one of a plan's files. */
export function recordedFile(file: FileChange, plan: Plan): string[] {
  const { before, after } = statesOf(file);
  return [`${allFiles(plan).indexOf(file)}`, file.target, before, after];
}

/** The file name under which the journal notes that a run has reached an operation's subject. */
export function subjectNoteOf(operation: Operation): string | undefined {
  const { subject } = rulesOf(operation);
  if (!subject || !('name' in subject)) return subject?.kind;
  return `${subject.kind}-${subject.name.replace(/[^\w-]/g, '_').slice(-80)}-${digestOf(subject.name).slice(0, 8)}`;
}

export function operationRequest(operation: Operation): WriteRequest {
  const [{ call, summary }, subject] = [rulesOf(operation), subjectNoteOf(operation)];
  return { call: subject ? ['act_on', subject, ...call] : call, doing: summary, slow: true, operation };
}

/** None, for a stage that the plan lacks. */
function stageRequests(name: StageName, plan: Plan): WriteRequest[] {
  const stage = stagesOf(plan).find((one) => one.name === name);
  if (!stage) return [];
  // These notes tell the undo script that putting the files back is no longer enough.
  const note = (text: string, needed: boolean): WriteRequest[] =>
    needed ? [{ call: ['note', text, ''], doing: 'write the journal' }] : [];
  const files = name === 'main' && plan.state ? [...stage.files, plan.state] : stage.files;
  return [
    ...note('default-changed', name === 'boot'),
    ...files.map((file) => ({
      call: [...fileCall(file), `${allFiles(plan).indexOf(file)}`],
      doing: `change ${file.path}`,
    })),
    ...note('activated', name === 'main' && stage.actions.length > 0),
    ...stage.actions.map(operationRequest),
  ];
}

const SETTLE_BOOT: WriteRequest = { call: ['settle_boot'], doing: 'flush /boot' };

/** Everything up to the reboot, or else to the first verify. */
export function changeRequests(plan: Plan): WriteRequest[] {
  return [
    ...plan.directories.map((directory) => ({ call: ['make_directory', directory], doing: `create ${directory}` })),
    ...stageRequests('main', plan),
    ...stageRequests(plan.trial ? 'trial' : 'boot', plan),
    ...(plan.trial || plan.boot ? [SETTLE_BOOT] : []),
  ];
}

export function rebootRequests(plan: Plan): WriteRequest[] {
  return stageRequests('reboot', plan);
}

/** Makes a verified trial the default. */
export function promotionRequests(plan: Plan): WriteRequest[] {
  return [
    ...(plan.trial?.files ?? []).map((file) => ({
      call: ['restore_file', ...recordedFile(file, plan)],
      doing: `put ${file.path} back`,
    })),
    ...stageRequests('boot', plan),
    SETTLE_BOOT,
  ];
}

/** New for each run, so that nothing left of an earlier canary can pass for this one. */
export function canaryName(run: string): string {
  return `provision-canary-${run.toLowerCase()}`;
}

export function canaryRemoval(run: string, { manifest, socket, stateDirectory }: CanaryPod): string[] {
  return ['remove_canary', manifest, canaryName(run), socket, stateDirectory];
}
