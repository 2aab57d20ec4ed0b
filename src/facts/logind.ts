// How long logind lets a shutdown be delayed, and who asks it to.
import { parseTimeSpan } from '../formats/time-span.ts';
import { parseUnitFile } from '../formats/unit-file.ts';
import type { Source } from '../model/finding.ts';
import type { FileTree } from './file-tree.ts';
import type { Reader } from './reader.ts';
import { dropIns, vendorDirectories } from './systemd/drop-ins.ts';

export const DEFAULT_DELAY_SECONDS = 5;
/** When logind allows too little, the kubelet writes this drop-in, and gives up if that does not help. */
export const KUBELETS_DROP_IN = '99-kubelet.conf';
const MANAGER = ['org.freedesktop.login1', '/org/freedesktop/login1', 'org.freedesktop.login1.Manager'];

/** A member is undefined where logind did not answer. */
export interface LiveLogind {
  seconds?: number;
  /** The processes that hold the kubelet's shutdown lock. */
  lockHolders?: number[];
  /** Who forbids a shutdown, and why. */
  blockers?: string[];
}

export interface NextLogind {
  seconds: number;
  source?: Source;
  /** Every valid assignment that logind reaches, weakest first. */
  assignments: { seconds: number; source: Source }[];
  dropIns: string[];
  /** Where logind gives up. Every later file is lost. */
  brokenAt?: Source;
}

export async function readLogind(reader: Reader): Promise<LiveLogind> {
  const [delay, locks] = await Promise.all([
    reader.ask('busctl', '--timeout=10', 'get-property', ...MANAGER, 'InhibitDelayMaxUSec'),
    reader.ask('busctl', '--timeout=10', 'call', ...MANAGER, 'ListInhibitors'),
  ]);
  const microseconds = Number(delay.text.replace(/^t /, ''));
  const kubeletLocks = locks.text.matchAll(/"[a-z:-]*shutdown[a-z:-]*" "kubelet" "[^"]*" "delay" \d+ (\d+)/g);
  const blocks = locks.text.matchAll(/"[a-z:-]*shutdown[a-z:-]*" "((?:\\.|[^"])*)" "((?:\\.|[^"])*)" "block"/g);
  return {
    blockers: locks.ok ? [...blocks].map(([, who, why]) => `${who} (${why})`) : undefined,
    seconds: delay.ok ? (microseconds >= 2 ** 64 ? Infinity : microseconds / 1e6) : undefined,
    lockHolders: locks.ok ? [...kubeletLocks].map((match) => Number(match[1])) : undefined,
  };
}

export function resolveLogind(files: FileTree, systemdVersion: number): NextLogind {
  const roots = ['/etc/systemd', '/run/systemd', ...vendorDirectories(files, 'systemd')];
  // Before 256 the main file can only be in /etc.
  const mains = (systemdVersion >= 256 ? roots : roots.slice(0, 1)).map((root) => `${root}/logind.conf`);
  const main = mains.filter((path) => files.read(path) !== undefined || files.stat(path)).slice(0, 1);
  const extras = dropIns(
    files,
    roots.map((root) => `${root}/logind.conf.d`),
  ).map((entry) => entry.path);

  const next: NextLogind = { seconds: DEFAULT_DELAY_SECONDS, assignments: [], dropIns: extras };
  // systemd 262 reads no file at all if one drop-in is a directory or a link to /dev/null.
  const odd = extras.find((file) => ['directory', 'other'].includes(files.stat(file)?.kind ?? ''));
  if (odd && systemdVersion === 262) return { ...next, brokenAt: { file: odd } };
  for (const file of [...main, ...extras]) {
    if (files.stat(file)?.kind === 'directory') return { ...next, brokenAt: { file } };
    const { directives, brokenAt } = parseUnitFile(files.read(file) ?? '');
    for (const { section, key, value, line } of directives) {
      const seconds = section === 'Login' && key === 'InhibitDelayMaxSec' ? parseTimeSpan(value) : undefined;
      if (seconds === undefined) continue;
      next.seconds = seconds;
      next.source = { file, line };
      next.assignments.push({ seconds, source: next.source });
    }
    if (brokenAt !== undefined) return { ...next, brokenAt: { file, line: brokenAt } };
  }
  return next;
}
