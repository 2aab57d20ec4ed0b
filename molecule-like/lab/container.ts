// One container that runs systemd, containerd, a kubelet and the lab's pod on the machine's kernel.
import { readFileSync } from 'node:fs';
import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GenericContainer, type StartedTestContainer, Wait } from 'testcontainers';
import { containerImage } from './container-image.ts';
import { imported } from './docker.ts';
import { Guest } from './guest.ts';
import { LAB } from './machine.ts';

export interface Setup {
  command: string[];
  /** A script that succeeds once the node can be used. */
  ready: string;
  hostname?: string;
  /** Folders of the machine, read-only, by their paths in the node. */
  mounts?: Record<string, string>;
}

const STATES = {
  joined: { command: ['/opt/lab/boot'], ready: 'lab healthy && lab pod-running && lab holds-lock' },
  unjoined: {
    command: ['sh', '-c', readFileSync(join(LAB, 'unjoined.sh'), 'utf8')],
    ready: 'systemctl is-active containerd',
  },
};

/** Never privileged: a test must not change the machine's kernel settings. */
class NodeContainer extends GenericContainer {
  constructor(image: string, { command, hostname = 'node1', mounts = {} }: Setup) {
    super(image);
    this.withCommand(command)
      .withHostname(hostname)
      .withBindMounts(Object.entries(mounts).map(([target, source]) => ({ source, target, mode: 'ro' })))
      // The first for mounts and the pods' namespaces, the second for net.ipv4.ip_forward.
      .withAddedCapabilities('SYS_ADMIN', 'NET_ADMIN')
      // An overlay cannot have its upper layer on the container's own overlay.
      .withTmpFs({ '/run': 'exec,mode=755', '/run/lock': '', '/var/lib/containerd': 'exec,mode=711' })
      .withExposedPorts(22)
      .withWaitStrategy(Wait.forSuccessfulCommand('systemctl is-active ssh'))
      .withAutoRemove(false);
    Object.assign(this.hostConfig, { AutoRemove: true, CgroupnsMode: 'private' });
  }
}

export class Container extends Guest {
  private constructor(
    folder: string,
    private readonly container: StartedTestContainer,
  ) {
    super(folder, container.getMappedPort(22));
  }

  /** Returns once the pod runs, or before the join, once containerd does. */
  static async start(state: keyof typeof STATES | Setup): Promise<Container> {
    const setup = typeof state === 'string' ? STATES[state] : state;
    const image = await containerImage();
    const started = await new NodeContainer(await imported(image), setup).start();
    const guest = new Container(await mkdtemp(join(tmpdir(), 'provision-node-')), started);
    try {
      for (const name of ['key', 'client.crt', 'client.key']) {
        await copyFile(join(image.folder, name), join(guest.folder, name));
      }
      await guest.waitFor(setup.ready, 60);
      return guest;
    } catch (cause) {
      const journal = await guest.console().catch(String);
      await guest.stop();
      await rm(guest.folder, { recursive: true });
      throw new Error(`the container node did not become healthy:\n${journal}`, { cause });
    }
  }

  /** For `docker exec`. */
  get id(): string {
    return this.container.getId();
  }

  /** On the engine's bridge, where the other containers reach it. */
  get address(): string {
    return this.container.getIpAddress('bridge');
  }

  async console(): Promise<string> {
    return (await this.container.exec(['journalctl', '--no-pager', '-n', '100'])).output;
  }

  async stop(): Promise<void> {
    await this.hangUp();
    await this.container.stop();
  }
}
