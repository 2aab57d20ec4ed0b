// The files that containerd reads: its main file, then the imports, breadth first.
import { posix } from 'node:path';
import { ParseError } from '../../formats/key-editor.ts';
import { parseToml, tomlLine } from '../../formats/toml.ts';
import { atLeast, type Version } from '../../formats/version.ts';
import { CRI_V1, fullPluginName } from '../../kubernetes/containerd/keys.ts';
import type { Problem, Source } from '../../model/finding.ts';
import { getIn, type Json, type JsonObject, type KeyPath, objectIn } from '../../util/json.ts';
import { absolute, type FileTree } from '../file-tree.ts';

/** containerd does without this file. Any other was named by a flag, and has to be there. */
export const DEFAULT_MAIN_FILE = '/etc/containerd/config.toml';

export interface TomlFile {
  path: string;
  text: string;
  data: JsonObject;
}

export interface LoadedFiles {
  /** Weakest first. */
  files: TomlFile[];
  /** The absolute glob patterns that were followed. */
  globs: string[];
  /** The config version of the merged result, which decides the names of the plugin tables. */
  version: number;
  problems: Problem[];
}

export function sourceIn({ path, text }: TomlFile, key: KeyPath): Source {
  return { file: path, line: tomlLine(text, key) };
}

export function stringsIn(data: Json, key: string): string[] {
  const value = getIn(data, [key]);
  return Array.isArray(value) ? value.map(String) : [];
}

/** From version 2 on, a plugin goes by its full name, such as io.containerd.grpc.v1.cri. */
function isShortName(name: string): boolean {
  return name.split('.').length < 4;
}

/** A short name in the plugin lists or among the plugin tables. */
export function shortNameIn({ data }: TomlFile): { name: string; key: KeyPath } | undefined {
  const listed = ['disabled_plugins', 'required_plugins'].flatMap((list) =>
    stringsIn(data, list).map((name) => ({ name, key: [list] })),
  );
  const tables = Object.keys(objectIn(data, ['plugins'])).map((name) => ({ name, key: ['plugins', name] }));
  return [...listed, ...tables].find(({ name }) => isShortName(name));
}

/** Zero for a file with no version line. */
function versionOf({ data }: TomlFile): number {
  return Number(data.version ?? 0);
}

function newestConfigVersion(binary: Version): number {
  // What later releases know is left to their own `config dump`.
  if (atLeast(binary, 2, 4)) return Infinity;
  if (atLeast(binary, 2)) return atLeast(binary, 2, 3) ? 4 : 3;
  // Older releases take any number, and read it as 2.
  return atLeast(binary, 1, 7, 17) || (binary[1] === 6 && binary[2] >= 32) ? 2 : Infinity;
}

/** A pattern that starts at the working directory stays relative, and so does all that it leads to. */
function importsOf(file: TomlFile, name: string, binary: Version): string[] {
  const globsStartAtImporter = atLeast(binary, 1, 7, 16) || (binary[1] === 6 && binary[2] >= 29);
  return stringsIn(file.data, 'imports').map((entry) =>
    posix.join(
      entry.startsWith('/') || (entry.includes('*') && !globsStartAtImporter) ? '' : posix.dirname(name),
      entry,
    ),
  );
}

function load(tree: FileTree, path: string, problems: Problem[]): TomlFile | undefined {
  const text = tree.read(path) ?? (tree.isMasked(path) ? '' : undefined);
  try {
    if (text !== undefined) return { path, text, data: parseToml(text) };
    problems.push({ message: `${path} is missing, or is not a file`, remedy: 'Restore it, or stop importing it.' });
  } catch (cause) {
    if (!(cause instanceof ParseError)) throw cause;
    problems.push({
      message: `invalid TOML: ${cause.message}`,
      remedy: 'Fix that line.',
      source: { file: path, line: cause.line },
    });
  }
  return undefined;
}

/** For what the containerd step repairs, whichever of its keys is declared. */
export const REPAIRED_WITH_DRIVER = {
  remedy: 'Declare cgroup.driver as systemd or cgroupfs. With it, `provision apply` also repairs this.',
  inventory: { cgroup: { driver: 'systemd' } },
};

export const TO_ENABLE_CRI = {
  ...REPAIRED_WITH_DRIVER,
  remedy: `Remove the CRI from disabled_plugins, and restart containerd. Or declare cgroup.driver as systemd or cgroupfs, with which \`provision apply\` removes it too.`,
};

/** Under its full name, the CRI really would be disabled. */
function fixOfShortName({ name, key }: { name: string; key: KeyPath }): Pick<Problem, 'remedy' | 'inventory'> {
  if (name === CRI_V1 && key[0] === 'disabled_plugins') return TO_ENABLE_CRI;
  const full = fullPluginName(name);
  return { remedy: full === name ? "Use the plugin's full name." : `Use the plugin's full name, ${full}.` };
}

/** 1.x judges every name by the merged version. 2.x renames those of a version 1 file, and checks only the lists. */
function invalidNames({ files, version: merged }: LoadedFiles, binary: Version): Problem[] {
  return files.flatMap((file) => {
    const version = atLeast(binary, 2) ? versionOf(file) : merged;
    const short = shortNameIn(file);
    if (version < 2 || !short || (atLeast(binary, 2) && short.key[0] === 'plugins')) return [];
    const message = `the plugin name "${short.name}" is not valid in config version ${version}`;
    return [{ message, ...fixOfShortName(short), source: sourceIn(file, short.key) }];
  });
}

/** 1.x judges only the merged version. */
function unknownVersions({ files }: LoadedFiles, binary: Version): Problem[] {
  const versioned = files.filter((file) => versionOf(file) > 0);
  return (atLeast(binary, 2) ? versioned : versioned.slice(-1))
    .filter((file) => versionOf(file) > newestConfigVersion(binary))
    .map((file) => ({
      message: `containerd ${binary.join('.')} does not know config version ${versionOf(file)}`,
      remedy: 'Use version 2, or upgrade containerd.',
      source: sourceIn(file, ['version']),
    }));
}

function importsTooNew({ files }: LoadedFiles, binary: Version): Problem[] {
  const first = files.find((file) => versionOf(file) > 0);
  if (!first || !atLeast(binary, 2, 3)) return [];
  return files
    .filter((file) => versionOf(file) > versionOf(first))
    .map((file) => ({
      message: `${file.path} has a newer config version than ${first.path}`,
      remedy: 'Give both files the same version.',
      source: sourceIn(file, ['version']),
    }));
}

export function loadConfigFiles(tree: FileTree, mainFile: string, binary: Version): LoadedFiles {
  // containerd 2 renames the plugins of a file with no version, and then reads it as the version so far.
  const loaded: LoadedFiles = { files: [], globs: [], version: atLeast(binary, 2) ? 3 : 1, problems: [] };
  const absent = tree.read(mainFile) === undefined && (tree.stat(mainFile)?.kind ?? 'dangling') === 'dangling';
  const queue = new Set(absent && mainFile === DEFAULT_MAIN_FILE ? [] : [mainFile]);
  // A Set visits what is added during the loop. It goes by name, as containerd does, so a file with a relative and
  // an absolute one is read twice.
  for (const name of queue) {
    const file = load(tree, absolute(name), loaded.problems);
    if (!file) continue;
    loaded.files.push(file);
    const version = versionOf(file);
    // The last file that names a version decides. For containerd 2, version 1 is as good as none.
    if (version > (atLeast(binary, 2) ? 1 : 0)) loaded.version = version;
    for (const entry of importsOf(file, name, binary)) {
      if (!entry.includes('*')) {
        queue.add(entry);
        continue;
      }
      if (/\[[^\]]*$/.test(entry)) {
        const message = `the pattern ${entry} has a [ that is never closed`;
        loaded.problems.push({ message, remedy: 'Fix that pattern.', source: sourceIn(file, ['imports']) });
      }
      loaded.globs.push(absolute(entry));
      for (const match of tree.glob(absolute(entry))) queue.add(entry.startsWith('/') ? match : match.slice(1));
    }
  }
  loaded.problems.push(
    ...unknownVersions(loaded, binary),
    ...invalidNames(loaded, binary),
    ...importsTooNew(loaded, binary),
  );
  return loaded;
}
