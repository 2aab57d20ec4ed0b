// What containerd's files come to, and whether its CRI plugin would load with that.

import { atLeast, type Version } from '../../formats/version.ts';
import { CRI_PLUGINS, CRI_V1, CRI_V2, CRI_V3 } from '../../kubernetes/containerd/keys.ts';
import type { Problem, Source } from '../../model/finding.ts';
import {
  fromLeaves,
  getIn,
  isObject,
  type Json,
  type JsonObject,
  type KeyPath,
  objectIn,
  startsWith,
} from '../../util/json.ts';
import { sharedWork } from '../../util/remembered.ts';
import type { FileTree } from '../file-tree.ts';
import {
  type LoadedFiles,
  loadConfigFiles,
  REPAIRED_WITH_DRIVER,
  sourceIn,
  stringsIn,
  TO_ENABLE_CRI,
  type TomlFile,
} from './config-files.ts';
import { type Handlers, handlersOfToml, RUNC_V2 } from './handlers.ts';
import type { Assignment } from './merge.ts';
import { assignmentsInForce, isZero } from './merge.ts';

/** One file's CRI table. */
export interface CriTable {
  file: TomlFile;
  plugin: string;
}

export interface ContainerdConfig extends LoadedFiles, Handlers {
  mainFile: string;
  /** The tables that count, weakest first. */
  tables: CriTable[];
  /** Tables that a later file replaces whole. */
  discarded: CriTable[];
  assignments: Assignment[];
  /** What those come to, without defaults: all settings by their keys, and the CRI's alone. */
  settings: JsonObject;
  cri: JsonObject;
  /** The files that disable the CRI plugin. */
  disabledBy: TomlFile[];
  /** Why the CRI plugin would not serve pods. The daemon itself runs on. */
  criProblems: Problem[];
}

export function pluginFor(configVersion: number, binary: Version): string {
  if (configVersion < 2) return CRI_V1;
  return configVersion > 2 && atLeast(binary, 2) ? CRI_V3 : CRI_V2;
}

function mergeByKey(base: Json | undefined, over: Json): Json {
  if (!isObject(base) || !isObject(over)) return over;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, mergeByKey(getIn(base, [key]), value)])),
  };
}

function criTables({ files, version }: LoadedFiles, binary: Version): Pick<ContainerdConfig, 'tables' | 'discarded'> {
  const tablesOf = (plugin: string, among = files): CriTable[] =>
    among.filter((file) => getIn(file.data, ['plugins', plugin])).map((file) => ({ file, plugin }));
  if (!atLeast(binary, 2)) {
    const all = tablesOf(pluginFor(version, binary));
    return { tables: all.slice(-1), discarded: all.slice(0, -1) };
  }
  const versionOf = ({ data }: TomlFile): number => Number(data.version || 1);
  const namesIn = (file: TomlFile): string[] => {
    const isMigrated = (atLeast(binary, 2, 3) ? versionOf(file) : version) < 3;
    return isMigrated ? [...(versionOf(file) < 2 ? [CRI_V1] : []), CRI_V2] : [];
  };
  const old = files.flatMap((file) => namesIn(file).flatMap((plugin) => tablesOf(plugin, [file])));
  return { tables: [...old, ...tablesOf(CRI_V3)], discarded: [] };
}

/** The one that decides a key, or the last that stands under it. */
export function assignmentOf({ assignments }: ContainerdConfig, key: KeyPath): Assignment | undefined {
  return assignments.findLast((one) => startsWith(one.key, key));
}

export function sourceOfAssignment({ file, path }: Assignment): Source {
  return sourceIn(file, path);
}

export function sourceOfKey(config: ContainerdConfig, key: KeyPath): Source | undefined {
  const found = assignmentOf(config, key);
  return found && sourceIn(found.file, found.path.slice(0, found.path.length - (found.key.length - key.length)));
}

/** `path` starts in the CRI's table. */
export function sourceOf(config: ContainerdConfig, path: KeyPath): Source | undefined {
  return sourceOfKey(config, ['cri', ...path]);
}

/** containerd refuses the tables that hosts.toml has replaced, once config_path is set. */
function legacyRegistryProblems(config: ContainerdConfig, binary: Version): Problem[] {
  const registry = objectIn(config.cri, ['registry']);
  const withTls = Object.keys(objectIn(registry, ['configs'])).filter((host) =>
    getIn(registry, ['configs', host, 'tls']),
  );
  const tables = [
    ...(isZero(registry.mirrors) ? [] : [['mirrors']]),
    ...(atLeast(binary, 2) ? [] : withTls.map((host) => ['configs', host, 'tls'])),
  ];
  return (registry.config_path ? tables : []).map((path) => ({
    message: `registry.${path.join('.')} cannot be set together with registry.config_path`,
    remedy: 'Declare one mirror under containerd.registries, and `provision apply` moves the old tables to hosts.toml.',
    source: sourceOf(config, ['registry', ...path]),
  }));
}

function findCriProblems(config: ContainerdConfig, binary: Version): Problem[] {
  const { remedy, inventory } = REPAIRED_WITH_DRIVER;
  const problems: Problem[] = config.disabledBy.map((file) => ({
    message: 'disabled_plugins turns the CRI plugin off',
    ...TO_ENABLE_CRI,
    source: sourceIn(file, ['disabled_plugins']),
  }));
  const { defaultHandler, handlers, cri } = config;
  const type = handlers.get(defaultHandler)?.type;
  if (!type) {
    problems.push({
      message: `the default handler "${defaultHandler}" ${type === undefined ? 'is not defined' : 'has no runtime_type'}`,
      remedy: defaultHandler === 'runc' ? remedy : 'Define it with a runtime_type.',
      source: sourceOf(config, ['containerd']),
    });
  }
  if (!atLeast(binary, 2) && cri.systemd_cgroup === true && type !== 'io.containerd.runtime.v1.linux') {
    const message =
      'the legacy key systemd_cgroup works only with the old v1 shim, and stops the CRI plugin from loading';
    problems.push({ message, remedy, inventory, source: sourceOf(config, ['systemd_cgroup']) });
  }
  return [...problems, ...legacyRegistryProblems(config, binary)];
}

export function settingsFrom(assignments: Assignment[]): JsonObject {
  // An empty table must not take the place of what another file has put into it.
  const tablesFirst = assignments.toSorted(
    (a, b) =>
      Number(isObject(b.value)) - Number(isObject(a.value)) || (isObject(a.value) ? a.key.length - b.key.length : 0),
  );
  return fromLeaves(tablesFirst.map(({ key, value }) => ({ path: key, value })));
}

const mergeOnce = sharedWork<ContainerdConfig>();

export function resolveContainerdConfig(tree: FileTree, mainFile: string, binary: Version): ContainerdConfig {
  const loaded = loadConfigFiles(tree, mainFile, binary);
  const input = { ...loaded, files: loaded.files.map(({ path, text }) => [path, text]), mainFile, binary };
  return mergeOnce(JSON.stringify(input), () => merge(loaded, mainFile, binary));
}

function merge(loaded: LoadedFiles, mainFile: string, binary: Version): ContainerdConfig {
  const assignments = assignmentsInForce(loaded, binary);
  const settings = settingsFrom(assignments);
  const merged = { ...criTables(loaded, binary), assignments, settings, cri: objectIn(settings, ['cri']) };
  const builtIn = { containerd: { runtimes: { runc: { runtime_type: RUNC_V2 } } } };
  // On 1.x, naming any handler replaces the built-in one.
  const keepsBuiltIn = atLeast(binary, 2) || getIn(merged.cri, ['containerd', 'runtimes']) === undefined;
  // On 1.x the full name means nothing in version 1.
  const criNames = atLeast(binary, 2) ? CRI_PLUGINS : [CRI_V1, pluginFor(loaded.version, binary)];
  const config: ContainerdConfig = {
    ...loaded,
    ...merged,
    ...handlersOfToml(keepsBuiltIn ? mergeByKey(builtIn, merged.cri) : merged.cri),
    mainFile,
    disabledBy: loaded.files.filter(({ data }) =>
      stringsIn(data, 'disabled_plugins').some((name) => criNames.includes(name)),
    ),
    criProblems: [],
  };
  return { ...config, criProblems: findCriProblems(config, binary) };
}
