import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { MILLISECOND, parseDuration } from '../formats/duration.ts';
import { localUser } from '../formats/local-user.ts';
import { fromLeaves, getIn, isObject, type Json, type JsonObject, type KeyPath, startsWith } from '../model/json.ts';
import type { Host, Inventory, Spec, SshTarget, Timeouts } from '../model/spec.ts';
import { joinByKey, splitByKey } from './cmdline.ts';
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
  timeouts?: Partial<Record<keyof Timeouts, string>>;
  files?: Record<string, DeclaredFile>;
  vars?: JsonObject;
}

function sshTarget(name: string, ssh: Partial<SshTarget>, localPath: (path: string) => string): SshTarget {
  const user = ssh.user ?? localUser();
  return {
    host: ssh.host ?? name,
    port: ssh.port ?? 22,
    user,
    identityFile: ssh.identityFile && localPath(ssh.identityFile),
    knownHostsFile: ssh.knownHostsFile && localPath(ssh.knownHostsFile),
    hostKeyChecking: ssh.hostKeyChecking ?? 'strict',
    sudo: ssh.sudo ?? user !== 'root',
  };
}

function timeoutsOf({
  connect = '30s',
  verify = '3m',
  confirm = '3m',
  reboot = '15m',
}: Sections['timeouts'] = {}): Timeouts {
  const ms = (duration: string): number => (parseDuration(duration) ?? 0) / MILLISECOND;
  return { connect: ms(connect), verify: ms(verify), confirm: ms(confirm), reboot: ms(reboot) };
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
