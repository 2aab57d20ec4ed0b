// A root shell on this machine.
import { $ } from 'zx';
import { Session } from './session.ts';
import { type Shell, TransportError } from './shell.ts';

export async function connectLocal(): Promise<Shell> {
  if (process.getuid?.() !== 0) throw new TransportError('no-root-shell', '--local needs root.', 'Run it with sudo.');
  // Detached, so that Ctrl-C leaves the shell to roll back. A bare environment, as sudo would give it.
  const running = $({
    shell: '/bin/sh',
    prefix: '',
    env: {},
    detached: true,
    nothrow: true,
    quiet: true,
  })`exec /bin/sh`;
  const { stdin, stdout, stderr } = running;
  // The shell ends with its input, once the command under way is done.
  const session = new Session({ stdin, stdout, stderr, destroy: () => stdin.end() });
  const lose = (): void =>
    session.fail(new TransportError('connection-lost', 'The local shell has ended.', 'Run the command again.'));
  stdin.on('error', lose);
  void running.then(lose);
  return session;
}
