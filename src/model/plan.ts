import type { Json } from './json.ts';
import type { CgroupDriver } from './spec.ts';

export type Impact = 'none' | 'reload' | 'restart' | 'recreate-pods';

export interface FileChange {
  /** The name that the program reads. */
  path: string;
  /** What is written: `path`, or the file that it links to. */
  target: string;
  /** Null where the file is absent. */
  before: string | null;
  after: string | null;
  /** Set for our own files. Other people's keep their mode and owner. */
  mode?: number;
}

/** `mixed` is what a systemd kubelet gets from a cgroupfs runtime: containers outside their pod's slice. */
export type PodLayout = CgroupDriver | 'mixed';

export type Operation =
  | { kind: 'stop-unit'; unit: string }
  | { kind: 'reload-systemd' }
  | { kind: 'reload-logind'; awaitSeconds: number }
  | { kind: 'restart-unit'; unit: string }
  | { kind: 'stop-pods'; socket: string; stateDirectory: string; except?: PodLayout }
  | { kind: 'discard-checkpoint'; path: string };

/** `reasons` are the keys of the settings that need it. */
export type Action = Operation & { impact: Impact; reasons: string[] };

/** A setting that left the inventory, and what comes back in its place. */
export interface Removal {
  key: string;
  was: Json;
  becomes: Json;
}

/** Plain data. Only the engine performs it. */
export interface Plan {
  /** Missing parents of the files, outermost first. */
  directories: string[];
  files: FileChange[];
  actions: Action[];
  /** Run, in order, once the old files are back. */
  undo: Operation[];
  removals: Removal[];
  /** Set when the node's record of its inventory changes. */
  state?: FileChange;
}

export function restartedUnits(operations: readonly Operation[]): string[] {
  return operations.flatMap((operation) => (operation.kind === 'restart-unit' ? [operation.unit] : []));
}

export function isEmpty({ files, actions, state }: Plan): boolean {
  return files.length === 0 && actions.length === 0 && !state;
}

export function describeOperation(operation: Operation): string {
  switch (operation.kind) {
    case 'stop-unit':
      return `stop ${operation.unit}`;
    case 'restart-unit':
      return `restart ${operation.unit}`;
    case 'reload-systemd':
      return 'reload systemd';
    case 'reload-logind':
      return 'reload logind';
    case 'stop-pods':
      return operation.except ? 'recreate the pods of another cgroup driver' : 'recreate all pods';
    case 'discard-checkpoint':
      return `discard ${operation.path}`;
  }
}
