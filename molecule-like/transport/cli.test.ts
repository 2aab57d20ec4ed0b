// The built program, as a user runs it.

import { expect, test } from 'vitest';
import { $ } from 'zx';
import { shellCommand } from '../../src/formats/shell.ts';
import { freePort } from '../lab/machine.ts';
import { BIN, startProvision, withInventory } from '../lab/provision.ts';
import { listen, makeKey, relayTo, useLab } from './fixtures.ts';

const lab = useLab();

function run(command, hosts, ...flags) {
  return withInventory({ defaults: { cgroup: { driver: 'systemd' } }, hosts }, (file) =>
    startProvision([command, file, ...flags]),
  );
}

function outcomes({ stdout }) {
  return JSON.parse(stdout).hosts.map(({ name, status, findings }) => `${name} ${status} ${findings[0]?.id}`);
}

test.each(['check', 'plan', 'apply'])(
  '%s refuses a host with no systemd by name, and writes nothing',
  async (command) => {
    await lab.sshd.sh('touch /tmp/before');
    const { exitCode, stdout } = await run(command, { node1: { ssh: lab.ssh() } });
    expect(stdout).toMatch(/node1.*refused/);
    expect(stdout).toContain('This host does not run systemd.');
    expect(exitCode).toBe(1);
    expect(await lab.sshd.sh('find /etc /var/lib /usr/local /root -newer /tmp/before')).toBe('');
  },
);

test('an unknown host key is refused unless the inventory says otherwise', async () => {
  const result = await run('check', { node1: { ssh: lab.ssh({ hostKeyChecking: undefined }) } }, '--json');
  expect(outcomes(result)).toEqual(['node1 unreachable host-key-unknown']);
  expect(result.stdout).toMatch(/SHA256:[\w+/]{43}/);
  expect(result.exitCode).toBe(1);
});

test('hosts that cannot be reached do not stop the next', async () => {
  const hosts = {
    closed: { ssh: lab.ssh({ host: '127.0.0.1', port: await freePort() }) },
    silent: { ssh: lab.ssh((await listen()).address), timeouts: { connect: '1s' } },
    reached: { ssh: lab.ssh() },
  };
  const result = await run('check', hosts, '--json', '--concurrency', '1');
  expect(outcomes(result)).toEqual([
    'closed unreachable connection-failed',
    'silent unreachable timed-out',
    'reached refused unsupported-node',
  ]);
  expect(result.exitCode).toBe(1);
});

test.each([1, 3])('--concurrency %i is the most connections at once', async (concurrency) => {
  const counts = [];
  // Counted when sshd greets: by then the relay has seen the end of the connection that made room.
  const relays = await Promise.all(
    Array.from({ length: 6 }, () =>
      relayTo(lab.sshd, () => counts.push(relays.reduce((sum, { open }) => sum + open.size, 0))),
    ),
  );
  const hosts = Object.fromEntries(relays.map(({ address }, index) => [`node${index}`, { ssh: lab.ssh(address) }]));
  const result = await run('check', hosts, '--json', '--concurrency', `${concurrency}`);
  expect(outcomes(result)).toEqual(Object.keys(hosts).map((name) => `${name} refused unsupported-node`));
  expect(counts).toHaveLength(6);
  expect(Math.max(...counts)).toBe(concurrency);
});

test('at a terminal, a passphrase and the sudo password are each asked once, and not echoed', async () => {
  const { file, publicKey } = await makeKey(lab.inHome('locked'), ['-t', 'ed25519', '-N', 'sesame']);
  await lab.sshd.authorize(publicKey);
  await lab.sshd.sh('echo asks:hunter2 | chpasswd');
  const ssh = lab.ssh({ user: 'asks', identityFile: file });
  const screen = await withInventory({ hosts: { 'node[1:3]': { ssh } } }, async (inventory) => {
    const command = shellCommand([process.execPath, BIN, 'check', inventory, '--ask-sudo-password']);
    const terminal = $({ nothrow: true, quiet: true })`script --quiet --command ${command} /dev/null`;
    terminal.stdout.on('data', (chunk) => {
      if (`${chunk}`.includes('sudo password: ')) terminal.stdin.write('hunter2\r');
      if (`${chunk}`.includes('Passphrase for')) terminal.stdin.write('sesame\r');
    });
    return (await terminal).stdout;
  });
  expect(screen.match(/sudo password|Passphrase for|hunter2|sesame/g)).toEqual(['sudo password', 'Passphrase for']);
  expect(screen).toContain('3 hosts: 3 refused');
  expect(screen).toContain('This host does not run systemd.');
});
