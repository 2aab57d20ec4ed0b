// `hostsFrom.ansible`. Ansible's formats and plugins are many, so Ansible itself is asked.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { closest } from '../formats/suggest.ts';
import { getIn, type Json, type JsonObject, objectIn } from '../model/json.ts';
import { SSH_PATTERNS, sshOf, UnusableVariable } from './ansible-ssh.ts';
import { type Member, unknownGroup } from './membership.ts';
import type { Fault } from './problems.ts';

const PLACE = ['hostsFrom', 'ansible'];
/** Otherwise a source that it cannot parse is a warning, and has no hosts. */
const STRICT = { ANSIBLE_INVENTORY_UNPARSED_FAILED: 'true', ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: 'true' };

function savedListing(path: string): JsonObject | undefined {
  try {
    const data = JSON.parse(new TextDecoder().decode(readFileSync(path)));
    return getIn(data, ['_meta']) ? data : undefined;
  } catch {
    // A folder, or one of Ansible's own formats.
    return undefined;
  }
}

function listing(path: string): JsonObject | Omit<Fault, 'path'>[] {
  if (!existsSync(path))
    return [{ message: `${path} does not exist`, remedy: "Give a path from this inventory's folder." }];
  const saved = savedListing(path);
  // `--export` leaves a group's user, port and jump host out of its hosts' variables.
  if (saved && Object.values(saved).some((group) => getIn(group, ['vars'])))
    return [
      {
        message: `${path} keeps variables in its groups`,
        remedy: 'Save the output of `ansible-inventory --list`, without --export.',
      },
    ];
  if (saved) return saved;
  const options = {
    encoding: 'utf8',
    env: { ...process.env, ...STRICT, ANSIBLE_INVENTORY_EXPORT: 'false' },
    maxBuffer: 2 ** 28,
    timeout: 300_000,
  } as const;
  const { status, stdout, error } = spawnSync('ansible-inventory', ['--list', '--inventory', path], options);
  if (error)
    return [
      {
        message: `ansible-inventory cannot be run: ${error.message}`,
        remedy: 'Install Ansible, or name a file with the output of `ansible-inventory --list`.',
      },
    ];
  if (status === 0) return JSON.parse(stdout);
  // What it says can quote any variable.
  return [
    {
      message: `ansible-inventory cannot read ${path}`,
      remedy: `Run \`ansible-inventory --list -i ${path}\` to see why.`,
    },
  ];
}

const namesIn = (value: Json | undefined): string[] =>
  Array.isArray(value) ? value.map((item) => String(getIn(item, ['__ansible_unsafe']) ?? item)) : [];

function membersOf(listed: JsonObject, group: string): string[] {
  // A Set visits what is added during the loop, and each group once.
  const groups = new Set([group]);
  for (const name of groups) for (const child of namesIn(getIn(listed, [name, 'children']))) groups.add(child);
  return [...groups].flatMap((name) => namesIn(getIn(listed, [name, 'hosts'])));
}

/** Adds the members of the mapped groups to `members`. */
export function addAnsibleHosts(data: Json, path: string, members: Map<string, Member>, faults: Fault[]): void {
  const listed = listing(path);
  if (Array.isArray(listed)) return void faults.push(...listed.map((fault) => ({ path: PLACE, ...fault })));
  const theirGroups = Object.entries(listed).flatMap(([name, group]) =>
    name === '_meta' ? [] : [name, ...namesIn(getIn(group, ['children']))],
  );
  const ourGroups = Object.keys(objectIn(data, ['groups']));
  for (const [theirs, ours] of Object.entries(objectIn(data, ['hostsFrom', 'groups'])).map(
    ([name, value]) => [name, String(value)] as const,
  )) {
    const place = ['hostsFrom', 'groups', theirs];
    if (!theirGroups.includes(theirs)) {
      const hint = closest(theirs, theirGroups);
      faults.push({
        path: place,
        message: `Ansible has no group "${theirs}"`,
        remedy: hint ? `Did you mean ${hint}?` : 'See `ansible-inventory --graph`.',
      });
    }
    // A group with no settings need not be declared, but a slip would cost its hosts theirs.
    if (!ourGroups.includes(ours) && closest(ours, ourGroups)) faults.push(unknownGroup(ours, ourGroups, place));
    for (const name of membersOf(listed, theirs)) {
      const member = members.get(name) ?? { groups: new Set() };
      members.set(name, member);
      member.groups.add(ours);
      try {
        if (!new RegExp(SSH_PATTERNS.host).test(name)) throw new UnusableVariable('its name is not a host name');
        member.ssh ??= sshOf(
          objectIn(listed, ['_meta', 'hostvars', name]),
          Object.keys(objectIn(data, ['hosts', member.entry ?? '', 'ssh'])),
        );
      } catch (cause) {
        if (!(cause instanceof UnusableVariable)) throw cause;
        // One variable of a group shows up for all its hosts, and faults with one remedy are shown once.
        faults.push({
          path: PLACE,
          message: `for ${name}, ${cause.message}`,
          remedy: `Write ${cause.message.split(' ')[0]?.replace(/^its$/, 'it')} out plainly, or set that key under the host's ssh.`,
        });
      }
    }
  }
}
