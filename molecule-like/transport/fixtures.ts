import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, vi } from 'vitest';
import { $, which } from 'zx';
import { Connector } from '../../src/transport/connector.ts';
import { connectLocal } from '../../src/transport/local.ts';
import { TransportError } from '../../src/transport/shell.ts';
import { SshdHost } from '../lab/sshd-host.ts';

/** vitest.config.ts runs the shared files once for each. */
export const TRANSPORT = process.env.TRANSPORT ?? 'ssh2';

export async function makeKey(file, options = ['-t', 'ed25519']) {
  await mkdir(dirname(file), { recursive: true });
  await $`ssh-keygen -q -N '' -C '' ${options} -f ${file}`;
  return { file, publicKey: (await readFile(`${file}.pub`, 'utf8')).trim() };
}

/** One container for the file. Each test gets an empty home and no agent, so the real ones are never used. */
export function useLab() {
  const lab = {
    inHome: (...path) => join(lab.home, ...path),
    ssh: (more) => ({
      ...lab.sshd.address,
      user: 'ops',
      sudo: true,
      identityFile: lab.key.file,
      hostKeyChecking: 'accept-new',
      client: TRANSPORT,
      ...more,
    }),
    connector(secrets, patience) {
      const connector = new Connector(secrets, patience);
      onTestFinished(() => connector.close());
      return connector;
    },
    async connect(more, { timeoutMs = 20_000, keepalive, connector = lab.connector({}, { keepalive }) } = {}) {
      // The local shell too is started inside the container.
      const shell = await (TRANSPORT === 'local'
        ? connectLocal([
            await which('docker'),
            `--host=${process.env.DOCKER_HOST}`,
            'exec',
            '--interactive',
            lab.sshd.id,
            'sh',
          ])
        : connector.connect(lab.ssh(more), timeoutMs));
      onTestFinished(() => shell.close());
      return shell;
    },
  };
  let folder = '';
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'provision-ssh-'));
    lab.key = await makeKey(join(folder, 'key'));
    lab.sshd = await SshdHost.start(`${lab.key.publicKey}\n`);
  });
  beforeEach(async () => {
    lab.home = await mkdtemp(join(folder, 'home-'));
    // The machine's own ssh_config stays out of it too.
    await mkdir(lab.inHome('.ssh'));
    await writeFile(lab.inHome('.ssh', 'config'), '');
    vi.stubEnv('HOME', lab.home);
    vi.stubEnv('SSH_AUTH_SOCK', undefined);
    return vi.unstubAllEnvs;
  });
  afterAll(async () => {
    await lab.sshd?.stop();
    await rm(folder, { recursive: true });
  });
  return lab;
}

export async function output(shell, ...words) {
  const { code, stdout, stderr } = await shell.run(words);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout.toString();
}

export async function expectRoot(connecting) {
  expect(await output(await connecting, 'id', '-un')).toBe('root\n');
}

/** Gives the finding, for a closer look. */
export async function expectFailure(promise, id, message = '') {
  const error = await promise.then(
    () => 'no error',
    (cause) => cause,
  );
  expect(error).toBeInstanceOf(TransportError);
  expect(error.finding).toMatchObject({ id, message: expect.stringContaining(message) });
  return error.finding;
}

/** A listener for one test. By default it accepts and says nothing. `open` holds its live connections. */
export async function listen(onConnection = (socket) => socket.resume(), where = { host: '127.0.0.1', port: 0 }) {
  const open = new Set();
  const server = createServer((socket) => {
    open.add(socket);
    socket.on('error', () => {}).on('close', () => open.delete(socket));
    onConnection(socket);
  });
  await once(server.listen(where), 'listening');
  onTestFinished(() => {
    for (const socket of open) socket.destroy();
    server.close();
  });
  return { address: { host: '127.0.0.1', port: server.address().port }, open };
}

/** Passes connections on to the container, so that a test can count or cut them. */
export function relayTo(sshd, onGreeting = () => {}) {
  return listen((socket) => {
    const onward = connect(sshd.address).on('error', () => socket.destroy());
    socket.on('close', () => onward.destroy()).on('end', () => socket.destroy());
    socket.pipe(onward).once('data', onGreeting).pipe(socket);
  });
}

export async function startAgent(...keyFiles) {
  const socket = join(process.env.HOME, 'agent');
  const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: 'ignore' });
  onTestFinished(() => void agent.kill());
  vi.stubEnv('SSH_AUTH_SOCK', socket);
  await vi.waitUntil(() => existsSync(socket), 10_000);
  for (const file of keyFiles) await $`ssh-add -q ${file}`;
}
