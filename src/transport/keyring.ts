// Keys with a passphrase. Each is unlocked once, into an ssh-agent that lasts as long as this process and serves both clients.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Identity } from './identity.ts';

/** Gives nothing where nobody can be asked. */
export type AskPassphrase = (file: string) => Promise<string | undefined>;

export class Keyring {
  private agent: Promise<{ child: ChildProcess; socket: string }> | undefined;
  private readonly tried = new Map<string, Promise<boolean>>();
  private readonly unlocked = new Set<string>();
  /** One question at a time. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly ask: AskPassphrase) {}

  /** The agent's socket, if it has one of these already. */
  async holding(identities: Identity[]): Promise<string | undefined> {
    return identities.some(({ file }) => this.unlocked.has(file)) ? (await this.agent)?.socket : undefined;
  }

  /** The agent's socket, if this key could be unlocked. */
  async unlock(identity: Identity): Promise<string | undefined> {
    const adding = this.tried.get(identity.file) ?? this.queue.then(() => this.add(identity.file)).catch(() => false);
    this.tried.set(identity.file, adding);
    this.queue = adding;
    return (await adding) ? this.holding([identity]) : undefined;
  }

  close(): void {
    void this.agent?.then(
      ({ child }) => child.stdin?.end(),
      () => {},
    );
  }

  private async add(file: string): Promise<boolean> {
    const passphrase = await this.ask(file);
    if (passphrase === undefined) return false;
    this.agent ??= startAgent();
    const env = { PATH: process.env.PATH, SSH_AUTH_SOCK: (await this.agent).socket, SSH_ASKPASS_REQUIRE: 'never' };
    // With no terminal, ssh-add reads the passphrase from its input.
    const child = spawn('ssh-add', ['--', file], {
      env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      timeout: 60_000,
    });
    child.stdin.on('error', () => {}).end(`${passphrase}\n`);
    const [code] = await once(child, 'exit');
    if (code === 0) this.unlocked.add(file);
    return code === 0;
  }
}

/** Its input closes however this process ends, and that ends the agent. */
async function startAgent(): Promise<{ child: ChildProcess; socket: string }> {
  const script = 'echo "$SSH_AUTH_SOCK"; read -r _; kill "$SSH_AGENT_PID"';
  const child = spawn('ssh-agent', ['sh', '-c', script], { detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
  await once(child, 'spawn');
  const [socket = ''] = await Promise.race([once(child.stdout, 'data'), once(child.stdout, 'end')]);
  return { child, socket: `${socket}`.trim() };
}
