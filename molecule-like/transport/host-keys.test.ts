import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { beforeEach, describe, expect, test } from 'vitest';
import { $ } from 'zx';
import { expectFailure, expectRoot, makeKey, TRANSPORT, useLab } from './fixtures.ts';

const lab = useLab();
const STRICT = { hostKeyChecking: 'strict' };
let [file, host, name, ownKey, otherKey] = ['', '', '', '', ''];

beforeEach(async () => {
  host = lab.sshd.address.host;
  name = `[${host}]:${lab.sshd.address.port}`;
  file = lab.inHome('.ssh', 'known_hosts');
  ownKey = await lab.sshd.hostKey('ed25519');
  otherKey = (await makeKey(lab.inHome('other'))).publicKey;
});

async function record(...lines) {
  await mkdir(lab.inHome('.ssh'), { recursive: true });
  await writeFile(file, lines.join('\n'));
}

/** What OpenSSH's own client makes of the same file. */
async function sshTrusts() {
  const options = ['StrictHostKeyChecking=yes', `UserKnownHostsFile=${file}`, 'UpdateHostKeys=no', 'BatchMode=yes'];
  const words = [...options.flatMap((option) => ['-o', option]), '-i', lab.key.file, '-p', lab.sshd.address.port];
  return (await $({ nothrow: true, quiet: true })`ssh -n -F /dev/null ${words} ops@${host} true`).ok;
}

describe('an unknown key', () => {
  test('is refused with the fingerprint that ssh-keygen gives, and not recorded', async () => {
    const [, fingerprint] = (await lab.sshd.sh('ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub')).split(' ');
    await expectFailure(lab.connect(STRICT), 'host-key-unknown', `(ssh-ed25519 ${fingerprint}) is not in ${file}`);
    expect(existsSync(file)).toBe(false);
  });

  test('is recorded once by accept-new, in a form that ssh reads', async () => {
    await expectRoot(lab.connect());
    await expectRoot(lab.connect());
    await expectRoot(lab.connect(STRICT));
    expect(await readFile(file, 'utf8')).toBe(`${name} ${ownKey}\n`);
    expect(await sshTrusts()).toBe(true);
  });

  test.runIf(TRANSPORT === 'ssh2')('gets a line of its own when the file lacks its last newline', async () => {
    await record(`node1 ${otherKey}`);
    await expectRoot(lab.connect());
    expect(await readFile(file, 'utf8')).toBe(`node1 ${otherKey}\n${name} ${ownKey}\n`);
  });

  test('goes to knownHostsFile when one is named', async () => {
    const knownHostsFile = lab.inHome('100% "fleet" hosts');
    await expectRoot(lab.connect({ knownHostsFile }));
    expect(await readFile(knownHostsFile, 'utf8')).toBe(`${name} ${ownKey}\n`);
    expect(existsSync(file)).toBe(false);
  });

  test('is not accepted when the file cannot be read', async () => {
    await expectFailure(lab.connect({ knownHostsFile: lab.home }), 'known-hosts-unusable', 'EISDIR');
  });
});

describe('a recorded key', () => {
  test.each(['ed25519', 'ecdsa', 'rsa'])('is enough when it is only the %s one', async (type) => {
    await record(`${name} ${await lab.sshd.hostKey(type)}`);
    await expectRoot(lab.connect(STRICT));
  });

  test('is found after ssh-keygen has hashed the names', async () => {
    await record(`node1 ${otherKey}`, `${name} ${ownKey}`, '');
    await $({ quiet: true })`ssh-keygen -H -f ${file}`;
    expect(await readFile(file, 'utf8')).not.toContain(host);
    await expectRoot(lab.connect(STRICT));
  });

  test('that differs is refused even by accept-new, until the remedy is followed', async () => {
    await record('# the fleet', `${name} ${otherKey}`, '');
    const { remedy } = await expectFailure(lab.connect(), 'host-key-changed', `${file}:2 records another`);
    await $({ quiet: true })`sh -c ${remedy.split('run: ')[1]}`;
    await expectRoot(lab.connect());
  });

  test('that is revoked is refused even by accept-new', async () => {
    await record(`@revoked * ${ownKey}`);
    await expectFailure(lab.connect(), 'host-key-revoked', `revoked by ${file}:1`);
  });
});

test.each([
  ['a wildcard', 'trusted', () => [`[${host}]:* ${ownKey}`]],
  ['an old key beside the new one', 'trusted', () => [`${name} ${otherKey}`, `${name} ${ownKey}`]],
  ['its key with no port', 'trusted', () => [`${host} ${ownKey}`]],
  ['another key with no port', 'host-key-unknown', () => [`${host} ${otherKey}`]],
  ['its key at another port', 'host-key-unknown', () => [`[${host}]:1 ${ownKey}`]],
  ['a negated name', 'host-key-unknown', () => [`[*]:*,!${name} ${ownKey}`]],
  ['a misspelt marker', 'host-key-unknown', () => [`@revoke ${name} ${ownKey}`]],
  ['its key as an authority', 'host-key-unknown', () => [`@cert-authority ${name} ${ownKey}`]],
  ['its key with no port, another with', 'host-key-changed', () => [`${host} ${ownKey}`, `${name} ${otherKey}`]],
  ['its key, also revoked', 'host-key-revoked', () => [`${name} ${ownKey}`, `@revoked ${name} ${ownKey}`]],
  ['its key with no port, also revoked', 'host-key-revoked', () => [`${host} ${ownKey}`, `@revoked ${host} ${ownKey}`]],
])('as for ssh, %s means %s', async (_, verdict, lines) => {
  await record(...lines(), '');
  expect(await sshTrusts()).toBe(verdict === 'trusted');
  await (verdict === 'trusted' ? expectRoot(lab.connect(STRICT)) : expectFailure(lab.connect(STRICT), verdict));
});
