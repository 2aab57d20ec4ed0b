import { readFile } from 'node:fs/promises';
import { homedir, userInfo } from 'node:os';
import { dirname, resolve } from 'node:path';
import { MILLISECOND, parseDuration } from '../formats/duration.ts';
import { fromLeaves, getIn, isObject, type Json, type KeyPath, startsWith } from '../model/json.ts';
import type { Host, Inventory, Spec, SshTarget } from '../model/spec.ts';
import { parseInventory } from './document.ts';
import { blankWithdrawals, type Declared, groupConflicts, layerAt, mergeLayers, placeOf } from './layers.ts';
import { findMembers } from './membership.ts';
import { type Fault, InventoryError } from './problems.ts';
import { ruleFaults } from './rules.ts';
import { schemaFaults } from './schema-faults.ts';

/** A host's merged sections. The schema vouches for the types. */
type Sections = Spec & { ssh?: Partial<SshTarget>; timeouts?: { connect?: string; verify?: string } };

function toHost(name: string, groups: string[], { ssh = {}, timeouts = {}, ...spec }: Sections, folder: string): Host {
  const localPath = (path?: string): string | undefined =>
    path &&
    resolve(
      folder,
      path.replace(/^~(?=\/)/, () => homedir()),
    );
  const milliseconds = (duration: string): number => (parseDuration(duration) ?? 0) / MILLISECOND;
  const user = ssh.user ?? userInfo().username;
  return {
    name,
    groups,
    ssh: {
      host: ssh.host ?? name,
      port: ssh.port ?? 22,
      user,
      identityFile: localPath(ssh.identityFile),
      knownHostsFile: localPath(ssh.knownHostsFile),
      hostKeyChecking: ssh.hostKeyChecking ?? 'strict',
      sudo: ssh.sudo ?? user !== 'root',
    },
    timeouts: { connect: milliseconds(timeouts.connect ?? '30s'), verify: milliseconds(timeouts.verify ?? '3m') },
    spec,
  };
}

function resolveHosts(data: Json, folder: string, faults: Fault[]): Host[] {
  // A value that the schema refused would only set off more errors.
  const refused = faults.map(({ path }) => path).filter((path) => path.length > 0);
  const sound = (leaf: Declared): boolean =>
    !refused.some((path) => startsWith(placeOf(leaf), path) || startsWith(path, placeOf(leaf)));
  const layer = (...path: KeyPath): Declared[] => layerAt(data, path).filter(sound);
  const defaults = layer('defaults');

  // Most hosts of a fleet have the same layers.
  const resolved = new Map<string, Sections>();
  return [...findMembers(data, faults)].map(([name, member]) => {
    const groups = [...member.groups];
    const key = JSON.stringify([groups, member.entry]);
    let sections = resolved.get(key);
    if (!sections) {
      const shared = groups.map((group) => layer('groups', group));
      const own = member.entry === undefined ? [] : layer('hosts', member.entry);
      const declared = mergeLayers([defaults, ...shared, own]);
      faults.push(...groupConflicts(shared, own, name), ...ruleFaults(declared));
      sections = fromLeaves(declared) as Sections;
      resolved.set(key, sections);
    }
    return toHost(name, groups, sections, folder);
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
