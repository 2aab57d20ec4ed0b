import { posix } from 'node:path';
import { activeLines } from '../../formats/disabled-lines.ts';
import type { Problem, Source } from '../../model/finding.ts';
import type { Facts } from '../facts.ts';
import type { FileTree } from '../file-tree.ts';
import { configDirectories, dropIns } from '../systemd/drop-ins.ts';

export interface Module {
  loaded: boolean;
  loadsAtBoot: boolean;
  /** The line that loads it at boot, or keeps it from loading. */
  source?: Source;
  /** Why a boot would not load it, whatever modules-load.d says. */
  problem?: Problem;
}

const underscored = (name: string): string => name.replaceAll('-', '_');

function linesIn(files: FileTree, directory: string): { words: string[]; source: Source }[] {
  return dropIns(files, configDirectories(files, directory)).flatMap(({ path }) =>
    activeLines(files.read(path)).map(({ text, line }) => ({ words: text.split(/\s+/), source: { file: path, line } })),
  );
}

function barred(files: FileTree, name: string): Problem {
  const rule = linesIn(files, 'modprobe.d').find(
    ({ words: [command, module = ''] }) =>
      (command === 'blacklist' || command === 'install') && underscored(module) === underscored(name),
  );
  const cause = rule ? `\`${rule.words.join(' ')}\`` : 'a blacklist';
  return { message: `${cause} keeps it from loading`, remedy: 'Take that rule out.', source: rule?.source };
}

/** `name` can be an alias. */
export function resolveModule({ files, questions }: Facts, name: string): Module {
  // Like systemd-modules-load, and unlike a plain modprobe, this heeds blacklists.
  const { ok, text } = questions.ask('modprobe', '--use-blacklist', '--show-depends', '--', name);
  const [verb, target = ''] = text.trim().split('\n').at(-1)?.split(' ') ?? [];
  if (ok && verb === 'builtin') return { loaded: true, loadsAtBoot: true };

  const real = ok && verb === 'insmod' ? posix.basename(target).replace(/\.ko.*/, '') : name;
  const loaded = files.read(`/sys/module/${underscored(real)}/initstate`)?.trim() === 'live';
  if (!ok || verb !== 'insmod') {
    const missing = {
      message: text || 'modprobe failed',
      remedy: "Check the name, and that the kernel's modules are installed.",
    };
    const problem: Problem = ok ? barred(files, name) : missing;
    return { loaded, loadsAtBoot: false, source: problem.source, problem };
  }
  const names = [name, real].map(underscored);
  const listed = linesIn(files, 'modules-load.d').findLast(({ words }) => names.includes(underscored(words.join(' '))));
  return { loaded, loadsAtBoot: listed !== undefined, source: listed?.source };
}
