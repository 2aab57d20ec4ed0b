// What systemd says of running services.
import { redact } from '../../util/redact.ts';
import type { FileTree } from '../file-tree.ts';
import type { Reader } from '../reader.ts';
import { crashesMatch, withoutEarlierCrashes } from './crashes.ts';

export interface Service {
  /** As it was asked for, which may be an alias. */
  name: string;
  /** Its own name. */
  id: string;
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
  /** It does its job and ends. */
  oneshot?: boolean;
  /** No target and no other unit pulls it in, so a boot would not start it. */
  unwanted?: boolean;
  /** The units that start it again whenever it stops. */
  upheldBy?: string;
}

const PROPERTIES =
  'Id,LoadState,ActiveState,MainPID,InvocationID,NRestarts,ExecMainStartTimestampMonotonic,NeedDaemonReload,Type,WantedBy,RequiredBy,UpheldBy';

export function showCommand(names: string[]): string[] {
  return ['systemctl', 'show', `--property=${PROPERTIES}`, '--', ...names];
}

/** In the order asked for. Undefined where systemd does not answer. */
export async function readServices(reader: Reader, names: string[]): Promise<Service[] | undefined> {
  const { ok, text } = await reader.ask(...showCommand(names));
  return ok ? servicesIn(text, names) : undefined;
}

export function servicesIn(text: string, names: string[]): Service[] {
  return text.split('\n\n').map((block, index) => {
    const property = (name: string): string => new RegExp(`^${name}=(.*)$`, 'm').exec(block)?.[1] ?? '';
    return {
      name: names[index] ?? '',
      id: property('Id') || (names[index] ?? ''),
      loadState: property('LoadState'),
      activeState: property('ActiveState'),
      pid: Number(property('MainPID')),
      invocation: property('InvocationID'),
      restarts: Number(property('NRestarts')),
      startedAtUptime: Number(property('ExecMainStartTimestampMonotonic')) / 1e6,
      needsReload: property('NeedDaemonReload') === 'yes',
      oneshot: property('Type') === 'oneshot',
      unwanted: property('WantedBy') + property('RequiredBy') + property('UpheldBy') === '',
      upheldBy: property('UpheldBy') || undefined,
    };
  });
}

/** A link to the unit's invocation id, from its start to its stop. */
export function startMarkerOf(unit: string): string {
  return `/run/systemd/units/invocation:${unit}`;
}

/**
 * When the service started, on the clock that stamps files. systemd makes this link just before it forks;
 * the timestamps of `systemctl show` are too coarse to tell a write from the restart that followed it.
 */
export function startedAt(files: FileTree, { id, invocation }: Service): number | undefined {
  const marker = files.stat(startMarkerOf(id));
  return marker?.link?.endsWith(`/${invocation}`) ? marker.changedAt : undefined;
}

const FATAL =
  /^F\d{4} |^panic: |^fatal error: |^SIG[A-Z]+: |^Error: |^containerd: |^Incorrect Usage|"command failed"|Failed to start ContainerManager|level=fatal|failed to load plugin.*\bcri\b/;
const ERROR = /^E\d{4} |level=error|"err":/;

/** klog writes a value that has line breaks as `key=<`, indented lines, and ` >`. The journal may drop the indent. */
const LONG_VALUE = /=<\n((?:(?![IWEF]\d{4} ).*\n){1,100}?) ?>/g;

/** The entry of a program's output that best says why it failed. */
export function complaintIn(output: string): string {
  const inOneLine = (_: string, value: string): string =>
    `="${value
      .trim()
      .split(/\s*\n\s*/)
      .join('; ')}"`;
  const lines = output.trim().replace(LONG_VALUE, inOneLine).split('\n');
  const line = lines.findLast((text) => FATAL.test(text)) ?? lines.findLast((text) => ERROR.test(text)) ?? lines.at(-1);
  return redact((line ?? '').replace(/^[EF]\d{4} [\d:.]+ +\d+ \S+\] |^time="[^"]*" /, '').slice(0, 4000));
}

/** An error that is not fatal says why a daemon ended only where it is the last that it logged. */
export function lastWordsIn(log: string, { pid, activeState }: Service): string | undefined {
  const output = withoutEarlierCrashes(log);
  const lines = output.trim().split('\n');
  if (lines.some((line) => FATAL.test(line))) return complaintIn(output);
  const last = lines.at(-1) ?? '';
  return pid === 0 && activeState !== 'inactive' && !/^[IW]\d{4} |level=(?:info|debug|warning)/.test(last)
    ? complaintIn(last)
    : undefined;
}

export function journalCommand({ id, invocation, restarts }: Service): string[] {
  // Old kubelets follow the fatal line with a dump of every goroutine.
  const options = ['--quiet', '--all', '--output=cat', '--lines=3000'];
  // In a crash loop the newest process may not have come to its error yet.
  const match =
    restarts > 0
      ? ['--boot', `_SYSTEMD_UNIT=${id}`, '+', ...crashesMatch(id)]
      : [`_SYSTEMD_INVOCATION_ID=${invocation}`];
  return ['journalctl', ...options, ...match];
}

/** What the service's current or last process said about its trouble. */
export async function readComplaint(reader: Reader, service: Service): Promise<string | undefined> {
  if (service.invocation === '') return undefined;
  const { ok, text } = await reader.ask(...journalCommand(service));
  return (ok && lastWordsIn(text, service)) || undefined;
}
