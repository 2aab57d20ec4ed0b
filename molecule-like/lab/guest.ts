// What a VM and a container share: a root login that does not go through the product.
import { createReadStream } from 'node:fs';
import { $, type ProcessOutput } from 'zx';
import { until } from './poll.ts';

/** Leaves the login key, and the certificate that may read /configz. */
export async function makeCredentials(folder: string): Promise<void> {
  const here = $({ cwd: folder, quiet: true });
  await here`ssh-keygen -q -t ed25519 -N '' -C lab -f key`;
  await here`openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=lab -keyout client.key -out client.crt`;
}

export abstract class Guest {
  protected constructor(
    /** Holds the credentials; known_hosts and the login's socket go here too. */
    readonly folder: string,
    /** Of sshd, on 127.0.0.1. */
    readonly port: number,
  ) {}

  /** What the guest has printed, for when no login works. */
  abstract console(): Promise<string>;

  abstract stop(): Promise<void>;

  /** Runs a script as root in the guest and returns its output. Throws if it fails. */
  async sh(script: string): Promise<string> {
    const result = await this.login(script);
    if (!result.ok) throw new Error(`in the guest, exit ${result.exitCode}:\n${script}\n${result.stdall}`);
    return result.stdout.trim();
  }

  async copyIn(file: string, path: string): Promise<void> {
    const input = createReadStream(file);
    await $({ cwd: this.folder, input, quiet: true })`ssh ${this.sshArguments()} install -D /dev/stdin ${path}`;
  }

  async succeeds(script: string): Promise<boolean> {
    return (await this.login(script)).ok;
  }

  async waitFor(script: string, seconds?: number): Promise<void> {
    await until(`\`${script}\``, () => this.succeeds(script), seconds);
  }

  private login(script: string): Promise<ProcessOutput> {
    // The braces make the shell read the whole script before a command in it can eat stdin.
    const input = `set -e\n{\n${script}\n} </dev/null\n`;
    const ssh = $({ cwd: this.folder, nothrow: true, quiet: true })`ssh ${this.sshArguments()} sh`;
    // While the guest is down, ssh can end before it has its input. Its exit code says so.
    ssh.stdin.on('error', () => undefined).end(input);
    return ssh;
  }

  protected async hangUp(): Promise<void> {
    await $({ cwd: this.folder, nothrow: true, quiet: true })`ssh -O exit ${this.sshArguments()}`;
  }

  private sshArguments(): string[] {
    const options = [
      'BatchMode=yes',
      'IdentitiesOnly=yes',
      'StrictHostKeyChecking=accept-new',
      'HashKnownHosts=no',
      'UserKnownHostsFile=known_hosts',
      'KexAlgorithms=curve25519-sha256',
      'ConnectTimeout=15',
      'ServerAliveInterval=10',
      'ControlMaster=auto',
      'ControlPath=ssh.sock',
      'ControlPersist=300',
      'LogLevel=ERROR',
    ];
    return ['-F', 'none', '-i', 'key', '-p', `${this.port}`, ...options.map((o) => `-o${o}`), 'root@127.0.0.1'];
  }
}
