// What systemd says of running services.
import { redact } from '../../formats/redact.ts';
import type { FileTree } from '../file-tree.ts';
import type { Reader } from '../reader.ts';

export interface Service {
  name: string;
  loadState: string;
  /** `activating` for one that crashes in a loop: with Restart=always it is never `failed`. */
  activeState: string;
  /** Zero where nothing runs. */
  pid: number;
  /** New at each start. */
  invocation: string;
  /** Automatic restarts since it was last started by hand. */
  restarts: number;
  /** Seconds since boot. */
  startedAtUptime: number;
  needsReload: boolean;
}

const PROPERTIES =
  'LoadState,ActiveState,MainPID,InvocationID,NRestarts,ExecMainStartTimestampMonotonic,NeedDaemonReload';

/** In the order asked for. Undefined where systemd does not answer. */
export async function readServices(reader: Reader, names: string[]): Promise<Service[] | undefined> {
  const { ok, text } = await reader.ask('systemctl', 'show', `--property=${PROPERTIES}`, '--', ...names);
  if (!ok) return undefined;
  return text.split('\n\n').map((block, index) => {
    const property = (name: string): string => new RegExp(`^${name}=(.*)$`, 'm').exec(block)?.[1] ?? '';
    return {
      name: names[index] ?? '',
      loadState: property('LoadState'),
      activeState: property('ActiveState'),
      pid: Number(property('MainPID')),
      invocation: property('InvocationID'),
      restarts: Number(property('NRestarts')),
      startedAtUptime: Number(property('ExecMainStartTimestampMonotonic')) / 1e6,
      needsReload: property('NeedDaemonReload') === 'yes',
    };
  });
}

/**
 * When the service started, on the clock that stamps files. systemd makes this link just before it forks;
 * the timestamps of `systemctl show` are too coarse to tell a write from the restart that followed it.
 */
export function startedAt(files: FileTree, { name, invocation }: Service): number | undefined {
  const marker = files.stat(`/run/systemd/units/invocation:${name}`);
  return marker?.link?.endsWith(`/${invocation}`) ? marker.changedAt : undefined;
}

const FATAL =
  /^F\d{4} |^panic: |^Error: |^containerd: |^Incorrect Usage|"command failed"|Failed to start ContainerManager|level=fatal|failed to load plugin.*\bcri\b/;
const ERROR = /^E\d{4} |level=error|"err":/;

/** The line of a program's output that best says why it failed. */
export function complaintIn(output: string): string {
  const lines = output.trim().split('\n');
  const line = lines.findLast((text) => FATAL.test(text)) ?? lines.findLast((text) => ERROR.test(text)) ?? lines.at(-1);
  return redact((line ?? '').replace(/^[EF]\d{4} [\d:.]+ +\d+ \S+\] |^time="[^"]*" /, '').slice(0, 1000));
}

/** What the service's current or last process said about its trouble. */
export async function readComplaint(
  reader: Reader,
  { name, invocation, restarts }: Service,
): Promise<string | undefined> {
  if (invocation === '') return undefined;
  // Old kubelets follow the fatal line with a dump of every goroutine.
  const options = ['--quiet', '--all', '--output=cat', '--lines=3000'];
  // In a crash loop the newest process may not have come to its error yet.
  const match = restarts > 0 ? ['--boot', `_SYSTEMD_UNIT=${name}`] : [`_SYSTEMD_INVOCATION_ID=${invocation}`];
  const { ok, text } = await reader.ask('journalctl', ...options, ...match);
  return (ok && complaintIn(text)) || undefined;
}
