import { writeFile } from 'node:fs/promises';
import { describe, expect, test, vi } from 'vitest';
import { $ } from 'zx';
import { expectFailure, expectRoot, listen, makeKey, startAgent, useLab } from './fixtures.ts';

const lab = useLab();
const NO_FILE = { identityFile: undefined };

async function authorizedKey(name, options) {
  const { file, publicKey } = await makeKey(lab.inHome(name), options);
  await lab.sshd.authorize(publicKey);
  return file;
}

async function strangeKey(name = 'strange') {
  return (await makeKey(lab.inHome(name))).file;
}

describe('an identity file', () => {
  test.each([
    '-t ed25519',
    '-t ecdsa -b 256',
    '-t ecdsa -b 384',
    '-t ecdsa -b 521',
    '-t ecdsa -m PEM',
    '-t rsa -b 2048',
    '-t rsa -b 2048 -m PEM',
  ])('logs in when made by ssh-keygen %s', async (options) => {
    await expectRoot(lab.connect({ identityFile: await authorizedKey('key', options.split(' ')) }));
  });

  test('is looked for in ~/.ssh when none is named', async () => {
    await strangeKey('.ssh/id_ed25519');
    await authorizedKey('.ssh/id_ecdsa', ['-t', 'ecdsa']);
    await expectRoot(lab.connect(NO_FILE));
  });

  test('that the host does not know is named in the refusal', async () => {
    const identityFile = await strangeKey();
    await expectFailure(lab.connect({ identityFile }), 'login-refused', `no key for ops: offered ${identityFile};`);
  });

  test.each(['-t ed25519', '-t ecdsa -m PEM', '-t ecdsa -m PKCS8'])(
    'that is encrypted (%s) is left to ssh-add',
    async (options) => {
      const identityFile = await authorizedKey('key', [...options.split(' '), '-N', 'a passphrase']);
      await expectFailure(lab.connect({ identityFile }), 'login-refused', 'key needs its passphrase: ssh-add it');
    },
  );

  test('in PKCS#8, which ssh2 cannot read, works through the system ssh or the agent', async () => {
    const identityFile = await authorizedKey('key', ['-t', 'ecdsa', '-m', 'PKCS8']);
    await expectFailure(lab.connect({ identityFile }), 'login-refused', 'Unsupported key format');
    await expectRoot(lab.connect({ identityFile, client: undefined }));
    await startAgent(identityFile);
    await expectRoot(lab.connect({ identityFile }));
  });

  test('that is missing, empty or public is reported as such', async () => {
    await writeFile(lab.inHome('empty'), '');
    await expectFailure(lab.connect({ identityFile: lab.inHome('absent') }), 'login-refused', 'absent: ENOENT');
    await expectFailure(lab.connect({ identityFile: lab.inHome('empty') }), 'login-refused', 'Unsupported key format');
    await expectFailure(lab.connect({ identityFile: `${lab.key.file}.pub` }), 'login-refused', 'it is a public key');
  });
});

describe('the agent', () => {
  test.each(['-t ed25519', '-t ecdsa', '-t rsa -b 2048'])('logs in with its second key (%s)', async (options) => {
    await startAgent(await strangeKey(), await authorizedKey('key', options.split(' ')));
    await expectRoot(lab.connect(NO_FILE));
  });

  test('serves a key whose file is encrypted', async () => {
    const identityFile = await authorizedKey('key');
    await startAgent(identityFile);
    await $`ssh-keygen -q -p -P '' -N 'a passphrase' -f ${identityFile}`;
    await expectRoot(lab.connect({ identityFile }));
  });

  test('with more keys than sshd allows tries is a refused login, and a named key still gets in', async () => {
    await startAgent(...(await Promise.all([...'abcdefg'].map((name) => strangeKey(name)))));
    const { remedy } = await expectFailure(lab.connect(NO_FILE), 'login-refused', 'Too many authentication failures');
    expect(remedy).toContain('ssh.identityFile');
    await expectRoot(lab.connect());
  });

  test('that has gone does not stand in the way of ~/.ssh', async () => {
    vi.stubEnv('SSH_AUTH_SOCK', lab.inHome('gone'));
    await expectFailure(lab.connect(NO_FILE), 'login-refused', 'the agent: Failed to connect');
    await authorizedKey('.ssh/id_ed25519');
    await expectRoot(lab.connect(NO_FILE));
  });

  test('that hangs is let go at the deadline, so that the program can exit', async () => {
    const path = lab.inHome('agent');
    const { open } = await listen(undefined, { path });
    vi.stubEnv('SSH_AUTH_SOCK', path);
    // ssh2 goes on to this key once the agent is let go, and must do no harm on the dead connection.
    await strangeKey('.ssh/id_ed25519');
    const connecting = lab.connect(NO_FILE, { timeoutMs: 2000 });
    await vi.waitUntil(() => open.size === 1, 2000);
    await expectFailure(connecting, 'timed-out');
    await expect.poll(() => open.size).toBe(0);
  });

  test('is missed in the refusal when there is no key at all', async () => {
    await expectFailure(lab.connect(NO_FILE), 'login-refused', 'no agent (SSH_AUTH_SOCK is not set)');
  });
});
