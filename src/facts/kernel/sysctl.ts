// What sets a sysctl at boot, and what `sysctl --system` would set. The two read different files.
import { activeLines } from '../../formats/disabled-lines.ts';
import { parseEnvironmentFile } from '../../formats/environment-file.ts';
import { dottedKey, sysctlMatches, sysctlNames, sysctlPath, sysctlValue } from '../../formats/sysctl.ts';
import type { Source } from '../../model/finding.ts';
import type { Json } from '../../util/json.ts';
import type { FileTree } from '../file-tree.ts';
import { configDirectories, dropIns } from '../systemd/drop-ins.ts';
import { enablementOf, unitFileOf } from '../systemd/enablement.ts';

export const SYSCTL_CONF = '/etc/sysctl.conf';

export interface SysctlAssignment {
  /** Dotted. It can be a glob. */
  key: string;
  /** Undefined for a bare `-key`, which only keeps globs away from it. */
  value?: string;
  source: Source;
}

interface Line extends SysctlAssignment {
  /** Written with a leading slash, which procps takes for another key when it keeps globs away. */
  rooted?: boolean;
}

export interface SysctlFiles {
  /** Weakest first: the files of systemd-sysctl, and then the services that start after it. */
  atBoot: SysctlAssignment[];
  /** procps reads hidden files too, and /etc/sysctl.conf last. */
  byProcps: Line[];
  dropIns: string[];
}

export function assignmentsIn(files: FileTree, path: string): Line[] {
  // Debian links 99-sysctl.conf to sysctl.conf, and an edit to the one has to show in the other.
  const file = files.stat(path)?.link ?? path;
  return activeLines(files.read(file)).flatMap(({ text, line }) => {
    const [, dash, key = '', value] = /^(-?)([^=]*?)\s*(?:=(.*))?$/s.exec(text) ?? [];
    if (value === undefined && !dash) return [];
    const rooted = key.startsWith('/');
    return [{ key: dottedKey(key), value: value && sysctlValue(value), source: { file, line }, rooted }];
  });
}

/** The unit's file, where a boot starts it. Few nodes have these units, and their links are read only on those. */
function fileIfEnabled(files: FileTree, unit: string): string | undefined {
  const file = unitFileOf(files, unit);
  return file && enablementOf(files, unit).state === 'enabled' ? file : undefined;
}

function variableIn(files: FileTree, file: string, name: string): string | undefined {
  return parseEnvironmentFile(files.read(file) ?? '').findLast((variable) => variable.name === name)?.value;
}

function ofUfw(files: FileTree): Line[] {
  if (!fileIfEnabled(files, 'ufw.service') || !/^yes$/i.test(variableIn(files, '/etc/ufw/ufw.conf', 'ENABLED') ?? ''))
    return [];
  const file = variableIn(files, '/etc/default/ufw', 'IPT_SYSCTL');
  return file?.startsWith('/') ? assignmentsIn(files, file) : [];
}

const APPORT = '|/usr/share/apport/apport';

function ofApport(files: FileTree): Line[] {
  const file = fileIfEnabled(files, 'apport.service');
  if (!file) return [];
  // Its arguments differ from release to release.
  const pattern = liveSysctl(files, 'kernel.core_pattern');
  const values = {
    'fs.suid_dumpable': '2',
    'kernel.core_pattern': pattern?.startsWith(APPORT) ? pattern : APPORT,
    'kernel.core_pipe_limit': '10',
  };
  const line = activeLines(files.read(file)).find(({ text }) => text.startsWith('ExecStart='))?.line;
  return Object.entries(values).map(([key, value]) => ({ key, value, source: { file, line } }));
}

export function resolveSysctls(files: FileTree): SysctlFiles {
  return files.once('sysctls', () => loadSysctls(files));
}

function loadSysctls(files: FileTree): SysctlFiles {
  const paths = (hidden: boolean): string[] =>
    dropIns(files, configDirectories(files, 'sysctl.d'), { hidden }).map(({ path }) => path);
  const linesOf = (all: string[]): Line[] => all.flatMap((path) => assignmentsIn(files, path));
  const procps = linesOf([...paths(true), SYSCTL_CONF]);
  return {
    atBoot: [...linesOf(paths(false)), ...ofUfw(files), ...ofApport(files)].map(({ rooted, ...line }) => line),
    // For procps a bare `-key` takes nothing back, as if it came first.
    byProcps: [...procps.filter(isBare), ...procps.filter((line) => !isBare(line))],
    dropIns: paths(true),
  };
}

function isBare({ value }: SysctlAssignment): boolean {
  return value === undefined;
}

/** A glob skips a key that any line names, even an earlier one. A bare `-key` or `-glob` takes back its own kind. */
function winnerByName(assignments: Line[], key: string): Line | undefined {
  const named = assignments.filter((line) => line.key === key);
  const reaches = (line: Line): boolean =>
    line.key === key || (sysctlMatches(line.key, key) && !named.some(({ rooted }) => rooted === line.rooted));
  return assignments.findLast(
    (line, at) => reaches(line) && !assignments.slice(at).some((later) => later.key === line.key && isBare(later)),
  );
}

/** systemd writes a key where it got its value: a later line that repeats the value does not move it. */
function turnOf(assignments: Line[], winner: Line): number {
  const earlier = assignments.slice(0, assignments.indexOf(winner));
  const overridden = earlier.findLastIndex(({ key, value }) => key === winner.key && value !== winner.value);
  return assignments.findIndex(({ key }, at) => at > overridden && key === winner.key);
}

/** Of a key that has two names, the one that is written last. */
export function winnerOf(assignments: Line[], key: string): SysctlAssignment | undefined {
  const winners = sysctlNames(key).flatMap((name) => winnerByName(assignments, name) ?? []);
  const setting = winners.filter((winner) => !isBare(winner));
  if (setting.length < 2) return setting[0] ?? winners[0];
  return setting.sort((a, b) => turnOf(assignments, a) - turnOf(assignments, b)).at(-1);
}

/** A boot decides, unless it gives the `wanted` value and `sysctl --system` would not. */
export function deciderOf({ atBoot, byProcps }: SysctlFiles, key: string, wanted?: Json): SysctlAssignment | undefined {
  const [boot, procps] = [winnerOf(atBoot, key), winnerOf(byProcps, key)];
  return wanted !== undefined && boot?.value === wanted && procps?.value !== wanted ? procps : boot;
}

/** Undefined for a key that this kernel lacks, or that is only a trigger. */
export function liveSysctl(files: FileTree, key: string): string | undefined {
  const path = sysctlPath(key);
  const text = (files.stat(path)?.mode ?? 0) & 0o400 ? files.read(path) : undefined;
  return text === undefined ? undefined : sysctlValue(text);
}

const OWNERS: [RegExp, string][] = [
  [/^net\.bridge\./, 'br_netfilter'],
  [/^net\.(?:netfilter\.)?nf_conntrack_/, 'nf_conntrack'],
  [/^net\.ipv4\.vs\./, 'ip_vs'],
  [/^net\.sctp\./, 'sctp'],
];

/** The module without which a key does not exist. systemd-sysctl skips such a key, and reports success. */
export function moduleOf(key: string): string | undefined {
  return OWNERS.find(([pattern]) => pattern.test(key))?.[1];
}
