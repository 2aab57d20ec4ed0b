import { ParseError } from '../../formats/key-editor.ts';
import { parseToml } from '../../formats/toml.ts';
import { keyOfName, nameOfKey } from '../../kubernetes/containerd/declared-keys.ts';
import { CNI_BIN_DIR, CNI_BIN_DIRS } from '../../kubernetes/containerd/keys.ts';
import { asMirrorSpec, USUAL_CONFIG_PATH } from '../../kubernetes/containerd/registries.ts';
import { CONTAINERD_KEY_NAMES } from '../../model/daemons.ts';
import type { Explanation } from '../../model/explanation.ts';
import type { Source } from '../../model/finding.ts';
import { where } from '../../model/finding.ts';
import type { Json, KeyPath } from '../../util/json.ts';
import { isObject, leaves, samePath } from '../../util/json.ts';
import { sourceOfAssignment } from '../containerd/config.ts';
import type { Assignment } from '../containerd/merge.ts';
import { assignmentsInFile } from '../containerd/merge.ts';
import {
  foldersFor,
  hostsFileIn,
  knownRegistries,
  nextRegistry,
  readRegistry,
  registryIn,
  registryRoots,
} from '../containerd/registries.ts';
import { unimportedFiles, whyIgnored } from '../containerd/unread.ts';
import { defaultsOf, nextSettings, readContainerdKey, settingsInObject, valueIn } from '../containerd/values.ts';
import type { Facts } from '../facts.ts';
import { traceCgroupDriver } from './cgroup-driver.ts';
import type { Trace } from './trace.ts';
import { explainSetting, valuesOf, withWinner } from './trace.ts';

/** What each of containerd's files says, whether or not it is read. */
function writtenAssignments({ files, next: { containerd } }: Facts): Assignment[] {
  const unimported = unimportedFiles(files, containerd).flatMap((path) => {
    const text = files.read(path) ?? '';
    try {
      return { path, text, data: parseToml(text) };
    } catch (cause) {
      if (cause instanceof ParseError) return [];
      throw cause;
    }
  });
  return [...containerd.files, ...unimported].flatMap(assignmentsInFile).filter(({ value }) => !isObject(value));
}

function problemNotes({ next: { containerd } }: Facts): string[] {
  return [...containerd.problems, ...containerd.criProblems].map(
    ({ message, source }) => `containerd would run no pods: ${message}${source ? ` (${where(source)})` : ''}.`,
  );
}

function explainKey(key: KeyPath, facts: Facts): Explanation {
  const [config, reading] = [facts.next.containerd, readContainerdKey(key, facts)];
  const isIt = (one: { key: KeyPath }): boolean => samePath(nameOfKey(one.key), nameOfKey(key));
  const [written, winner] = [writtenAssignments(facts).filter(isIt), config.assignments.findLast(isIt)];
  const counts = ({ file, path }: Assignment): boolean =>
    winner !== undefined && samePath(path, winner.path) && config.files.includes(file);
  const origin = (one: Assignment): { source: Source; value: Json } => ({
    source: sourceOfAssignment(one),
    value: one.value,
  });
  const fallback = valueIn(settingsInObject(defaultsOf(facts)), key) ?? null;
  return {
    ...valuesOf(reading),
    evidence: facts.containerd.cri ? reading.live.evidence : 'unknown',
    sources: withWinner([{ value: fallback }, ...written.filter(counts).map(origin)], reading.source, reading.next),
    ignored: written
      .filter((one) => !counts(one))
      .map((one) => ({ ...origin(one), reason: whyIgnored(one, config, facts.containerd.installed.version) })),
    notes: problemNotes(facts),
  };
}

/** `name` can stand for a whole table. Its dots do not tell where a plugin's name ends, so the node's keys decide. */
function traceKeys(name: string): Trace {
  return (facts) => {
    const nameOf = (key: KeyPath): string => nameOfKey(key).slice(1).join('.');
    const asSplit = keyOfName(name.split('.'));
    const written = writtenAssignments(facts)
      .map(({ key }) => key)
      .filter((key) => `${nameOf(key)}.`.startsWith(`${name}.`));
    const known = [
      ...written,
      ...leaves(defaultsOf(facts))
        .map(({ path }) => path)
        .filter((key) => nameOf(key) === name),
    ];
    const keys = (known.length > 0 ? known : asSplit ? [asSplit] : []).map((key) =>
      samePath(key, CNI_BIN_DIRS) ? CNI_BIN_DIR : key,
    );
    const distinct = new Map(keys.filter((key) => nameOf(key) !== 'registries').map((key) => [nameOf(key), key]));
    return [...distinct.values()].map((key) => explainKey(key, facts));
  };
}

function explainRegistry(registry: string, member: 'mirrors' | 'ca' | 'skipVerify', facts: Facts): Explanation {
  const [reading, { folder, problem }] = [readRegistry(registry, member, facts), nextRegistry(facts, registry)];
  const { version } = facts.containerd.installed;
  const roots = registryRoots(nextSettings(facts), version);
  const passedOver = foldersFor(registry, [...new Set([...roots, USUAL_CONFIG_PATH])]).filter(
    (path) => path !== folder && facts.files.stat(hostsFileIn(path)),
  );
  const reason = folder ? `${folder} comes first` : 'config_path does not lead there';
  const unread = passedOver.map((path) => ({
    source: { file: hostsFileIn(path) },
    value: registryIn(facts.files, path, version).mirrors.map(asMirrorSpec),
    reason,
  }));
  return {
    ...valuesOf(reading),
    sources: withWinner([], reading.source, reading.next),
    ignored: member === 'mirrors' ? unread : [],
    notes: [
      ...(problem?.source ? [`containerd passes over ${where(problem.source)}: ${problem.message}.`] : []),
      ...problemNotes(facts),
    ],
  };
}

function traceRegistries(name: string): Trace {
  const members = ['mirrors', 'ca', 'skipVerify'] as const;
  const [, registry = '', member] = /^(.*?)(?:\.(mirrors|ca|skipVerify|auth)(?:\..*)?)?$/.exec(name) ?? [];
  return (facts, declared) => {
    const names = registry
      ? [registry]
      : knownRegistries(facts.files, nextSettings(facts), facts.containerd.installed.version);
    const due = member ? members.filter((one) => one === member && !name.endsWith('.auth')) : members;
    const credentials = [...declared.values()].filter(
      ({ key }) => key.endsWith('.auth') && key.startsWith(`containerd.registries.${name}`),
    );
    return [
      ...names.flatMap((one) => due.map((each) => explainRegistry(one, each, facts))),
      ...credentials.map(explainSetting),
    ];
  };
}

export function traceContainerd(name: string): Trace | undefined {
  const [section = '', ...rest] = name.split('.');
  if (section === 'registries') return traceRegistries(rest.join('.'));
  if (name.endsWith('.cgroupDriver')) return traceCgroupDriver;
  return CONTAINERD_KEY_NAMES.includes(section) ? traceKeys(name) : undefined;
}
