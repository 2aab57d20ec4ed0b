import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sshOf } from '../../src/inventory/ansible-ssh.ts';
import { resolveInventory } from '../../src/inventory/load.ts';

test.for([
  ['-J ops@b:2200', 'ops@b:2200'],
  ['-o ProxyJump=a,b', 'a,b'],
  ['-C -oProxyJump=[2001:db8::1]', '[2001:db8::1]'],
  ['-o "ProxyJump b"', 'b'],
  [`-o ProxyCommand='ssh -W %h:%p -q ops@b'`, 'ops@b'],
  ['-o ProxyCommand="ssh -o StrictHostKeyChecking=no -l ops -p2200 b -W %h:%p"', 'ops@b:2200'],
  ['-o ControlMaster=auto', undefined],
])('%s jumps through %s', ([text, jump]) => {
  expect(sshOf({ ansible_ssh_common_args: text }, []).jump).toBe(jump);
});

test.for([
  [{ ansible_host: '{{ hunter2 }}' }, 'ansible_host holds Jinja, which only a play resolves'],
  [{ ansible_user: { __ansible_vault: 'hunter2' } }, 'ansible_user is in a vault'],
  [{ ansible_host: '-oProxyCommand=hunter2' }, 'ansible_host is not a host name or address'],
  [{ ansible_port: 70000 }, 'ansible_port is not a port'],
  [
    { ansible_ssh_extra_args: '-o ProxyCommand="ssh -i hunter2 -W %h:%p b"' },
    'ansible_ssh_extra_args has a proxy that is more than a jump host, and so belongs in ssh_config',
  ],
])('%j is refused, and its value is not shown', ([variables, message]) => {
  expect(() => sshOf(variables, [])).toThrow(expect.objectContaining({ message }));
});

test.for([
  'ssh -o Port=2200 -o LogLevel=error -W %h:%p b',
  'ssh -oProxyJump=a -W %h:%p b',
  'ssh -W other:22 b',
  'ssh -W %h:%p',
])('the proxy `%s` is not taken for a plain jump host', (proxy) => {
  expect(() => sshOf({ ansible_ssh_args: `-o ProxyCommand="${proxy}"` }, [])).toThrow('more than a jump host');
});

function load(body, moreGroups = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'provision-ansible-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const hostvars = {
    a: { ansible_user: 'theirs', ansible_port: '2222' },
    b: { ansible_user: '{{ user }}', ansible_host: { __ansible_unsafe: 'b.example.net' } },
  };
  const listing = {
    _meta: { hostvars },
    all: { children: ['k8s', 'other', 'empty'] },
    k8s: { children: ['nodes'] },
    nodes: { hosts: ['a', 'b'] },
    other: { hosts: ['c'] },
    ...moreGroups,
  };
  writeFileSync(join(folder, 'saved.json'), `\uFEFF${JSON.stringify(listing)}`);
  return resolveInventory(join(folder, 'inventory.yaml'), `version: 1\nname: a\n${body}`).hosts;
}

test("Ansible's values go over the defaults, and under the host's own entry", () => {
  const hosts = load(`hostsFrom: {ansible: saved.json, groups: {k8s: workers, empty: workers}}
defaults: {ssh: {user: ours, port: 23}}
groups: {workers: {swap: false}}
hosts: {b: {ssh: {user: own}}}`);
  expect(hosts.map(({ ssh, spec }) => [ssh, spec])).toEqual([
    [{ host: 'b.example.net', user: 'own', port: 23 }, { swap: false }],
    [{ host: 'a', user: 'theirs', port: 2222 }, { swap: false }],
  ]);
});

test.for([
  ['{ansible: saved.json, groups: {othr: workers}}', 'Ansible has no group "othr"'],
  ['{ansible: saved.json, groups: {other: worker}}', 'there is no group "worker"'],
  ['{ansible: absent.ini, groups: {other: workers}}', 'absent.ini does not exist'],
  ['{ansible: saved.json}', 'groups'],
])('hostsFrom: %s is refused', ([hostsFrom, said]) => {
  expect(() => load(`hostsFrom: ${hostsFrom}\ngroups: {workers: {}}`)).toThrow(said);
});

test("a listing that was saved with --export is refused, since its hosts lack their groups' variables", () => {
  const exported = { other: { hosts: ['c'], vars: { ansible_port: 2222 } } };
  expect(() => load('hostsFrom: {ansible: saved.json, groups: {other: workers}}', exported)).toThrow(
    'keeps variables in its groups',
  );
});
