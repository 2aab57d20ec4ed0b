// What is wrong with the paths in a daemon's message, by a look at each.

import { posix } from 'node:path';
import type { Problem } from '../../model/finding.ts';
import type { Facts } from '../facts.ts';
import type { Failure } from '../failures/failure.ts';
import type { Entry } from '../file-tree.ts';
import { mountOf } from '../mounts.ts';
import type { Part } from '../parts.ts';
import { isEmptyFile } from '../references.ts';

export interface PathFault extends Problem {
  /** As the message has it. */
  path: string;
}

/** They belong to one try, and are gone with it. */
const FLEETING = /^\/proc\/(?:self|\d+)\/|^\/(?:var\/)?run\/.*[\da-f]{32}|\/netns\//;
/** A look at one of these could hang on a dead server, or have one mounted. */
const MAY_BE_REMOTE = /\/pods\/[^/]+\/volume|\/plugins\/kubernetes\.io\/|^\/(?:net|misc)\//;
const UNREADABLE =
  /\b(?:EOF|unexpected end|unmarshal|pars(?:e|ing)|decod(?:e|ing)|invalid character|corrupt|malformed|PEM|missing content|yaml:|toml:)/i;
const MOST = 6;

/** The last first, since that is where a cause stands. */
export function pathsIn(said: string): string[] {
  const paths = said.replace(/\bhttps?:\/\/\S+/g, '').match(/(?<=^|[\s"'`=(:]|:\/\/)(?:\/[\w@~+.-]*[\w~+-])+/g) ?? [];
  return [...new Set(paths.reverse())]
    .filter((path) => !FLEETING.test(path) && !MAY_BE_REMOTE.test(path))
    .slice(0, MOST);
}

/** The path itself, or else the nearest above it that is there. */
export function nearestEntry({ files }: Facts, path: string): Entry | undefined {
  const parts = path.split('/');
  return parts.flatMap((_, at) => files.stat(parts.slice(0, parts.length - at).join('/') || '/') ?? [])[0];
}

const at = (file: string, message: string, remedy: string): Problem => ({ message, remedy, source: { file } });

function wrongKind(said: string, path: string, entry: Entry): Problem | undefined {
  if (entry.kind === 'dangling')
    return at(
      entry.path,
      `${entry.path} is a link to ${entry.link}, which does not exist`,
      `Put ${entry.link} in place, or remove the link.`,
    );
  const wantsFolder = entry.path !== path || /not a directory|mkdir .*file exists/.test(said);
  if (wantsFolder && entry.kind !== 'directory')
    return at(entry.path, `${entry.path} is not a folder`, 'Move it away, and put a folder there.');
  if (entry.path === path && entry.kind === 'directory' && /is a directory|is not a file/.test(said))
    return at(path, `${path} is a folder, where a file belongs`, 'Move the folder away, and put the file there.');
  return undefined;
}

function barredByMount(facts: Facts, said: string, { path }: Entry): Problem | undefined {
  const option = /read-only file system/.test(said) ? 'ro' : /exec.*permission denied/.test(said) && 'noexec';
  const isUnshared = /is not a shared/.test(said);
  const mount = option || isUnshared ? mountOf(facts, path) : undefined;
  if (!mount) return undefined;
  const source = mount.source ?? { file: mount.point };
  if (isUnshared) {
    const remedy = `Run \`mount --make-rshared ${mount.point}\`, and take out whatever makes it private at boot.`;
    return { message: `${mount.point} does not pass mounts on to containers`, remedy, source };
  }
  return option && mount.options.includes(option)
    ? { message: `${mount.point} is mounted ${option}`, remedy: `Mount it without ${option}.`, source }
    : undefined;
}

function barredByAttributes({ questions }: Facts, said: string, { path, kind, mode }: Entry): Problem | undefined {
  if (/exec.*permission denied/.test(said) && kind === 'file' && (mode & 0o111) === 0)
    return at(path, `${path} is not executable`, `Run \`chmod +x ${path}\`.`);
  if (!/operation not permitted/i.test(said)) return undefined;
  const isLocked = (one: string): boolean => /^[\w-]*[ia][\w-]* \//.test(questions.ask('lsattr', '-d', '--', one).text);
  const locked = [path, posix.dirname(path)].find(isLocked);
  return locked ? at(locked, `${locked} is immutable or append-only`, `Run \`chattr -ia ${locked}\`.`) : undefined;
}

function badContent(facts: Facts, said: string, { path, kind }: Entry): Problem | undefined {
  if (kind !== 'file' || /^\/(?:proc|sys)\//.test(path)) return undefined;
  if (isEmptyFile(facts, path))
    return at(path, `${path} is empty`, 'Put its content back. If the daemon writes that file itself, remove it.');
  return said.includes('exec format error')
    ? at(path, `${path} is no program for this machine`, 'Install a whole copy of it, for this architecture.')
    : undefined;
}

function faultOfPath(facts: Facts, said: string, path: string): Problem | undefined {
  const entry = nearestEntry(facts, path);
  if (!entry) return undefined;
  const found =
    wrongKind(said, path, entry) ?? barredByMount(facts, said, entry) ?? barredByAttributes(facts, said, entry);
  if (found || entry.path === path) return found ?? badContent(facts, said, entry);
  return /no such file|not found|does not exist|type check failed/i.test(said)
    ? at(path, `${path} does not exist`, 'Put it back, or correct the setting that asks for it.')
    : undefined;
}

function changedSinceLastTry({ files, system }: Facts, daemon: Part, path: string): boolean {
  const { pid, startedAtUptime } = system[daemon];
  const lastTry = system.now - (system.uptime - startedAtUptime);
  return pid === 0 && startedAtUptime > 0 && (files.stat(path)?.changedAt ?? 0) > lastTry;
}

/** One that a look shows, or else a file that the daemon says it cannot make sense of. */
export function pathFaultIn({ said, daemon }: Failure, facts: Facts): PathFault | undefined {
  const paths = pathsIn(said);
  const seen = paths.flatMap((path) => {
    const fault = faultOfPath(facts, said, path);
    return fault ? { ...fault, path } : [];
  });
  const path = UNREADABLE.test(said) ? paths.find((one) => facts.files.stat(one)?.kind === 'file') : undefined;
  if (seen.length > 0 || !path) return seen[0];
  if (changedSinceLastTry(facts, daemon, path)) {
    const message = `it could not make sense of ${path}, which has been edited since its last start`;
    return { path, ...at(path, message, `If that edit was the fix, run \`systemctl restart ${daemon}\`.`) };
  }
  const line = Number(/\bline (\d+)/.exec(said)?.[1]) || undefined;
  const remedy = 'Correct it. If the daemon writes that file itself, move it away.';
  return { path, message: `it cannot make sense of ${path}`, remedy, source: { file: path, line } };
}
