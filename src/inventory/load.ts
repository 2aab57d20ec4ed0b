import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { fromLeaves, getIn, isObject, type Json, type JsonObject, type KeyPath, startsWith } from '../model/json.ts';
import type { Host, Inventory, Spec, SshTarget } from '../model/spec.ts';
import { joinByKey, splitByKey } from './cmdline.ts';
import { type DeclaredTimeouts, sshTarget, timeoutsOf } from './connection.ts';
import { parseInventory } from './document.ts';
import { type DeclaredFile, FileRenderer, fileFaults } from './files.ts';
import { blankWithdrawals, type Declared, groupConflicts, layerAt, mergeLayers, placeOf } from './layers.ts';
import { findMembers } from './membership.ts';
import { type Fault, InventoryError } from './problems.ts';
import { ruleFaults } from './rules.ts';
import { schemaFaults } from './schema-faults.ts';

/** A host's merged sections. The schema vouches for the types. */
interface Sections extends Omit<Spec, 'files'> {
  ssh?: Partial<SshTarget>;
  timeouts?: DeclaredTimeouts;
  files?: Record<string, DeclaredFile>;
  vars?: JsonObject;
}

function resolveHosts(data: Json, folder: string, faults: Fault[]): Host[] {
  // A value that the schema refused would only set off more errors.
  const refused = faults.map(({ path }) => path).filter((path) => path.length > 0);
  const sound = (leaf: Declared): boolean =>
    !refused.some((path) => startsWith(placeOf(leaf), path) || startsWith(path, placeOf(leaf)));
  const layer = (...path: KeyPath): Declared[] => layerAt(data, path).filter(sound).flatMap(splitByKey);
  const defaults = layer('defaults');
  const localPath = (path: string): string =>
    resolve(
      folder,
      path.replace(/^~(?=\/)/, () => homedir()),
    );
  const renderer = new FileRenderer(localPath, faults);

  // Most hosts of a fleet have the same layers.
  const resolved = new Map<string, { declared: Declared[]; sections: Sections }>();
  return [...findMembers(data, faults)].map(([name, member]) => {
    const groups = [...member.groups];
    const key = JSON.stringify([groups, member.entry]);
    let merged = resolved.get(key);
    if (!merged) {
      const shared = groups.map((group) => layer('groups', group));
      const own = member.entry === undefined ? [] : layer('hosts', member.entry);
      const declared = mergeLayers([defaults, ...shared, own]);
      merged = { declared, sections: fromLeaves(joinByKey(declared)) as Sections };
      const files = merged.sections.files ?? {};
      faults.push(
        ...groupConflicts(shared, own, name),
        ...ruleFaults(declared),
        ...fileFaults(files, declared, refused),
      );
      resolved.set(key, merged);
    }
    const { ssh = {}, timeouts, files, vars = {}, ...rest } = merged.sections;
    const spec = files ? { ...rest, files: renderer.render(files, { name, vars }, merged.declared) } : rest;
    return { name, groups, ssh: sshTarget(name, ssh, localPath), timeouts: timeoutsOf(timeouts), spec };
  });
}

/** Throws `InventoryError` with every problem in the file. */
export function resolveInventory(file: string, text: string): Inventory {
  const { data, isBlank, locate } = parseInventory(file, text);
  if (!isObject(data)) {
    const message = data === null ? 'the file is empty' : 'the file is not a YAML map';
    throw new InventoryError([
      { file, line: 1, message, remedy: 'An inventory starts with `version: 1` and `name:`.' },
    ]);
  }
  const faults = [...schemaFaults(data), ...blankWithdrawals(data, isBlank)];
  const hosts = resolveHosts(data, dirname(file), faults);
  if (hosts.length === 0 && faults.length === 0)
    faults.push({
      path: [],
      message: 'there are no hosts',
      remedy: 'List them under hosts, or under the hosts of a group.',
    });
  if (faults.length === 0) return { name: String(getIn(data, ['name'])), hosts };

  // One fault in a shared layer shows up for many hosts.
  const distinct = new Map(faults.toReversed().map((fault) => [JSON.stringify([fault.path, fault.remedy]), fault]));
  throw new InventoryError(
    [...distinct.values()]
      .reverse()
      .map(locate)
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  );
}

export async function loadInventory(file: string): Promise<Inventory> {
  const text = await readFile(file, 'utf8').catch((cause: Error) => {
    throw new InventoryError([
      { file, message: `cannot be read: ${cause.message}`, remedy: 'Give the path of an inventory file.' },
    ]);
  });
  return resolveInventory(file, text);
}
