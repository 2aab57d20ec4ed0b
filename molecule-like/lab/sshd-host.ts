// A container that runs OpenSSH. Its users are in sshd/make-image.sh.
import { GenericContainer, type StartedTestContainer, Wait } from 'testcontainers';
import { engine, imported } from './docker.ts';
import { sshdImage } from './sshd-image.ts';

/** Ends and goes by itself, or an interrupted run would leave it on the user's own engine. */
class ShortLivedContainer extends GenericContainer {
  constructor(image: string, command: string[]) {
    super(image);
    this.withCommand(['timeout', '10m', ...command]).withAutoRemove(false);
    this.hostConfig.AutoRemove = true;
  }
}

export class SshdHost {
  private constructor(private readonly container: StartedTestContainer) {}

  /** Every user accepts the given key. */
  static async start(publicKey: string): Promise<SshdHost> {
    const image = await imported(await sshdImage());
    const container = await new ShortLivedContainer(image, ['/usr/sbin/sshd', '-D', '-e'])
      .withCopyContentToContainer([{ content: publicKey, target: '/etc/ssh/authorized_keys', mode: 0o644 }])
      .withTmpFs({ '/tmp': 'noexec' })
      .withExposedPorts(22)
      .withWaitStrategy(Wait.forLogMessage(/Server listening on/))
      .start();
    return new SshdHost(container);
  }

  get id(): string {
    return this.container.getId();
  }

  get address(): { host: string; port: number } {
    return { host: this.container.getHost(), port: this.container.getMappedPort(22) };
  }

  /** Runs a script as root, and not through SSH. */
  async sh(script: string, ...words: string[]): Promise<string> {
    const { exitCode, stdout, stderr } = await this.container.exec(['sh', '-euc', script, 'sh', ...words]);
    if (exitCode !== 0) throw new Error(`${script} exited with ${exitCode}: ${stderr}`);
    return stdout.trim();
  }

  async authorize(publicKey: string): Promise<void> {
    await this.sh('echo "$1" >>/etc/ssh/authorized_keys', publicKey);
  }

  /** Adds a line to sshd's configuration, and waits until sshd has read it. */
  async configure(line: string): Promise<void> {
    await this.sh(
      'echo "$1" >>/etc/ssh/sshd_config.d/lab.conf; pid=$(cat /run/sshd.pid); rm /run/sshd.pid; kill -HUP "$pid"; until [ -s /run/sshd.pid ]; do sleep 0.1; done',
      line,
    );
  }

  /** As known_hosts has it: the type and the key. */
  hostKey(type: 'ed25519' | 'ecdsa' | 'rsa'): Promise<string> {
    return this.sh(`cut -d ' ' -f 1,2 /etc/ssh/ssh_host_${type}_key.pub`);
  }

  /** The kernel keeps the connections open, and no process answers on them. */
  async whileFrozen(action: () => Promise<void>): Promise<void> {
    const container = (await engine()).getContainer(this.container.getId());
    await container.pause();
    await action().finally(() => container.unpause());
  }

  async stop(): Promise<void> {
    await this.container.stop();
  }
}
