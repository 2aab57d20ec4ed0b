// A root shell over ssh2: one connection, one channel.
import { setTimeout as sleep } from 'node:timers/promises';
import ssh2, { type Client, type ClientChannel, type ClientErrorExtensions } from 'ssh2';
import type { SshTarget } from '../model/spec.ts';
import { credentialsFor } from './credentials.ts';
import { HostKeys } from './host-keys.ts';
import { Session } from './session.ts';
import { type Shell, TransportError } from './shell.ts';

const KEEPALIVE = { keepaliveInterval: 10_000, keepaliveCountMax: 3 };

export interface Patience {
  keepalive?: typeof KEEPALIVE;
  /** Once the key is accepted, the deadline moves by this much. */
  forSessionMs?: number;
}

export async function connectSsh(
  target: SshTarget,
  timeoutMs: number,
  { keepalive = KEEPALIVE, forSessionMs = 0 }: Patience = {},
): Promise<Shell> {
  const client = new ssh2.Client();
  const login = new AbortController();
  const over = new AbortController();
  let loggedIn = false;
  const deadline = async (): Promise<never> => {
    await sleep(timeoutMs, undefined, over);
    if (loggedIn) await sleep(forSessionMs, undefined, over);
    const message = `No shell on ${target.host}:${target.port} within ${(timeoutMs + (loggedIn ? forSessionMs : 0)) / 1000} s.`;
    const suspect = loggedIn
      ? 'The key was accepted, so look at PAM, logind and the login shell'
      : 'Check the address and the firewall';
    throw new TransportError('timed-out', message, `${suspect}, or raise timeouts.connect.`);
  };
  const open = async (): Promise<Shell> => {
    await logIn(client, target, keepalive, login.signal);
    loggedIn = true;
    return openShell(client, target);
  };
  try {
    return await Promise.race([open(), deadline()]);
  } catch (cause) {
    login.abort();
    client.destroy();
    throw cause;
  } finally {
    over.abort();
  }
}

async function logIn(
  client: Client,
  target: SshTarget,
  keepalive: typeof KEEPALIVE,
  givenUp: AbortSignal,
): Promise<void> {
  const [hostKeys, credentials] = await Promise.all([HostKeys.load(target), credentialsFor(target, givenUp)]);
  // Reading the files may have outlasted the deadline, and then nothing would close the connection.
  givenUp.throwIfAborted();
  let objection: TransportError | undefined;
  await new Promise<void>((resolve, reject) => {
    const unreachable = (reason: string): TransportError => {
      const message = `Cannot connect to ${target.host}:${target.port}: ${reason}.`;
      return new TransportError('connection-failed', message, 'Check ssh.host and ssh.port, and that sshd runs.');
    };
    // The listener stays for good: ssh2 can report one failure twice, and an unheard error ends the process.
    client.on('error', (cause: Error & ClientErrorExtensions & { code?: string }) => {
      // After a dead agent, ssh2 goes on to the next key.
      if (cause.level === 'agent') return void credentials.account.push(`the agent: ${cause.message}`);
      // sshd hangs up after MaxAuthTries keys, which a well-filled agent reaches.
      if (/too many authentication failures/i.test(cause.message)) credentials.account.push(`sshd: ${cause.message}`);
      else if (cause.level !== 'client-authentication')
        return reject(objection ?? unreachable(cause.message || `${cause.code}`));
      const message = `${target.host} accepted no key for ${target.user}: ${credentials.account.join('; ')}.`;
      reject(new TransportError('login-refused', message, 'Check ssh.user and ssh.identityFile.'));
    });
    client.on('close', () => reject(unreachable('the server closed the connection')));
    client.once('ready', resolve).connect({
      host: target.host,
      port: target.port,
      username: target.user,
      authHandler: credentials.methods,
      algorithms: { serverHostKey: hostKeys.algorithms },
      // Must not be async: ssh2 would take the promise for a yes.
      hostVerifier: (key: Buffer): boolean => {
        objection = hostKeys.objection(key);
        return objection === undefined;
      },
      readyTimeout: 0,
      ...keepalive,
    });
    client.setNoDelay(true);
  });
  await hostKeys.recordNewKey();
}

function lost(reason: string): TransportError {
  return new TransportError('connection-lost', `The connection was lost: ${reason}.`, 'Run the command again.');
}

async function openShell(client: Client, { sudo, user }: SshTarget): Promise<Shell> {
  // The login shell sees only these few words, so it need not be a POSIX shell.
  const command = sudo ? 'sudo -n sh' : 'sh';
  const channel = await new Promise<ClientChannel>((resolve, reject) => {
    client.exec(command, (cause, opened) => (cause ? reject(cause) : resolve(opened)));
  }).catch((cause: Error) => Promise.reject(lost(cause.message)));

  // `end()` would wait for ever on a host that has hung.
  const session = new Session({
    stdin: channel,
    stdout: channel,
    stderr: channel.stderr,
    destroy: () => client.destroy(),
  });
  const remedy = sudo ? `Give ${user} sudo without a password, or log in as root.` : 'Set ssh.sudo: true.';
  const noRoot = (reason: string): TransportError =>
    new TransportError('no-root-shell', `\`${command}\` gave ${user} no root shell: ${reason}`, remedy);
  let started = false;
  client.on('error', (cause) => session.fail(lost(cause.message)));
  // ssh2 reports this before it closes the channel, so sudo is not blamed for the network.
  client.on('close', () => session.fail(lost('the host closed it')));
  channel.on('error', (cause: Error) => session.fail(lost(cause.message)));
  channel.on('close', () => session.fail(started ? lost('the shell ended') : noRoot(session.complaint || 'it ended')));

  // The first reply takes whatever the login shell printed.
  const [, { stdout }] = await Promise.all([session.run(['true']), session.run(['id', '-u'])]);
  const uid = stdout.toString().trim();
  if (uid !== '0') throw noRoot(`it runs as user ${uid}.`);
  started = true;
  return session;
}
