import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { $ } from 'zx';
import { resolveInventory } from '../../src/inventory/load.ts';
import { installPackages } from '../lab/machine.ts';

let cwd: string;
beforeAll(() => installPackages('to read its inventories', ['ansible-core']));
beforeEach(() => {
  cwd = mkdtempSync(join(tmpdir(), 'provision-ansible-'));
  cpSync(join(import.meta.dirname, 'site'), cwd, { recursive: true });
  return () => rmSync(cwd, { recursive: true });
});

const load = (source = 'hosts.ini') =>
  resolveInventory(
    join(cwd, 'inventory.yaml'),
    `{version: 1, name: a, hostsFrom: {ansible: ${source}, groups: {kube_node: workers, etcd: control-plane}}}`,
  ).hosts;
const ansible = (...words) => $({ cwd, input: '', quiet: true })`${words}`;

test('a kubespray inventory gives the hosts that Ansible gives, and so does its saved listing', async () => {
  const hosts = load();
  for (const [theirs, ours] of [
    ['kube_node', 'workers'],
    ['etcd', 'control-plane'],
  ]) {
    const listed = (await ansible('ansible', '-i', 'hosts.ini', theirs, '--list-hosts'))
      .lines()
      .slice(1)
      .map((line) => line.trim());
    expect(
      hosts
        .filter(({ groups }) => groups.includes(ours))
        .map(({ name }) => name)
        .sort(),
    ).toEqual(listed.sort());
  }
  const identityFile = join(homedir(), '.ssh/fleet');
  expect(hosts).toHaveLength(10);
  expect(hosts.find(({ name }) => name === 'cp2').ssh).toEqual({ host: 'cp2', port: 2222, user: 'ops', identityFile });
  expect(hosts.find(({ name }) => name === 'db1').ssh).toEqual({
    host: '192.0.2.10',
    user: 'admin',
    identityFile,
    jump: 'jump@192.0.2.1:2200',
  });
  expect(JSON.stringify(hosts)).not.toContain('hunter2');

  writeFileSync(join(cwd, 'saved.json'), (await ansible('ansible-inventory', '-i', 'hosts.ini', '--list')).stdout);
  expect(load('saved.json')).toEqual(hosts);
});

test('a vaulted user is an error that names it', async () => {
  writeFileSync(join(cwd, 'password'), 'lab');
  const vaulted = await ansible(
    'ansible-vault',
    'encrypt_string',
    '--vault-password-file=password',
    '--name=ansible_user',
    'ops',
  );
  writeFileSync(join(cwd, 'group_vars/rack_a.yml'), vaulted.stdout);
  expect(load).toThrow(/^for node01, ansible_user is in a vault$/);
});

test('what Ansible cannot parse is an error that quotes none of it', () => {
  writeFileSync(join(cwd, 'group_vars/rack_a.yml'), 'password: hunter2: [\n');
  expect(load).toThrow(/^ansible-inventory cannot read \S+$/);
});
