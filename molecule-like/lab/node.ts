// A node for one scenario: its own copy of the disk, and the means to judge it without the product.

import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shellCommand } from '../../src/formats/shell.ts';
import type { PodLayout } from '../../src/model/daemons.ts';
import type { SshTarget } from '../../src/model/spec.ts';
import { Connector } from '../../src/transport/connector.ts';
import type { Shell } from '../../src/transport/shell.ts';
import { getIn, type Json, type JsonObject } from '../../src/util/json.ts';
import { cloudImage } from './cloud-image.ts';
import type { Container, Setup } from './container.ts';
import type { Guest } from './guest.ts';
import { type Debian, nodeImage, type Snapshot } from './node-image.ts';
import { provision, type Report } from './provision.ts';
import { type Traits, traitsImage } from './traits-image.ts';
import { UEFI, uefiImage } from './uefi-image.ts';
import { Vm } from './vm.ts';

const POD_CGROUPS: Record<PodLayout, RegExp> = {
  systemd: /:\/kubepods\.slice\/.*\/cri-containerd-\w+\.scope(?:\/container)?$/m,
  cgroupfs: /:\/kubepods\/pod[\w-]+\/\w+$/m,
  mixed: /:\/system\.slice\/kubepods-.*:cri-containerd:\w+$/m,
};

export class LabNode<G extends Guest = Vm> {
  private constructor(readonly vm: G) {}

  static async create(
    snapshot: Snapshot,
    { serverPort, debian, traits }: { serverPort?: number; debian?: Debian; traits?: Traits } = {},
  ): Promise<LabNode> {
    const [image, firmware] =
      snapshot === 'systemd-boot'
        ? [await uefiImage(), UEFI]
        : [await (traits ? traitsImage(traits) : nodeImage(debian)), []];
    const folder = await mkdtemp(join(tmpdir(), 'provision-node-'));
    await cp(image, folder, { recursive: true });
    return new LabNode(await Vm.start(folder, [...firmware, '-loadvm', snapshot], serverPort));
  }

  /** The stock node with cloud-init, before its join, booted with this user data. Returns once it accepts a login. */
  static async firstBoot(userData: string, serverPort: number): Promise<LabNode> {
    const folder = await mkdtemp(join(tmpdir(), 'provision-node-'));
    await cp(await cloudImage(), folder, { recursive: true });
    await mkdir(join(folder, 'seed'));
    await writeFile(join(folder, 'seed', 'user-data'), userData);
    await writeFile(join(folder, 'seed', 'meta-data'), 'instance-id: lab\nlocal-hostname: node1\n');
    const seed = ['-drive', 'driver=vvfat,dir=seed,label=CIDATA,if=virtio,readonly=on'];
    return new LabNode(await Vm.start(folder, seed, serverPort));
  }

  /** The `healthy` snapshot at native speed, with no kernel of its own. Needs `with-docker.ts --node`. */
  static async inContainer(state: 'joined' | 'unjoined' | Setup = 'joined'): Promise<LabNode<Container>> {
    // Loaded here, so that VM scenarios do not pay for testcontainers.
    const { Container } = await import('./container.ts');
    return new LabNode(await Container.start(state));
  }

  async destroy(): Promise<void> {
    await this.vm.stop();
    await rm(this.vm.folder, { recursive: true });
  }

  /** An inventory's `ssh` section for the sudo user. */
  get ssh(): JsonObject {
    const [identityFile, knownHostsFile] = [join(this.vm.folder, 'key'), join(this.vm.folder, 'known_hosts')];
    return { host: '127.0.0.1', port: this.vm.port, user: 'ops', identityFile, knownHostsFile };
  }

  /** The product's own way in, for a test of what it reads. */
  shell(): Promise<Shell> {
    return new Connector().connect(this.ssh as unknown as SshTarget, 60_000);
  }

  inventory(declared: JsonObject): JsonObject {
    return { hosts: { node1: { ssh: this.ssh, ...declared } } };
  }

  provision(command: string, declared: JsonObject, ...flags: string[]): Promise<Report> {
    return provision(command, this.inventory(declared), ...flags);
  }

  /** Runs a scenario's shell script in the guest. */
  async run(folder: string, script = 'prepare.sh'): Promise<string> {
    return this.vm.sh(await readFile(join(folder, script), 'utf8'));
  }

  /** Waits until a daemon has logged `text` in this boot. */
  async logs(unit: string, text: string): Promise<void> {
    await this.vm.waitFor(`journalctl -b -u ${unit} | grep -qF ${shellCommand([text])}`);
  }

  /** For the reader of a failed test. Only a VM's console tells of a kernel that has crashed and booted again. */
  async lastWords(): Promise<string> {
    const logs = await this.vm
      .sh('cat /var/lib/provision/latest/undo.log 2>&1 || true; journalctl -b -n 30')
      .catch(() => undefined);
    if (logs === undefined) return this.console();
    return this.vm instanceof Vm ? `${logs}\n${await this.console()}` : logs;
  }

  console(): Promise<string> {
    return this.vm.console();
  }

  /** The running kubelet's own account of its configuration. The certificate for it is on the node only meanwhile. */
  async configz(): Promise<JsonObject> {
    const pem = await Promise.all(['client.crt', 'client.key'].map((name) => readFile(join(this.vm.folder, name))));
    const reply = await this.vm.sh(`
      pem=$(mktemp -p /run); trap 'rm "$pem"' EXIT; echo '${pem.join('')}' >"$pem"
      curl -fsSk --retry 30 --retry-delay 1 --retry-all-errors --cert "$pem" https://127.0.0.1:10250/configz`);
    return JSON.parse(reply).kubeletconfig;
  }

  /** The running containerd's own account of its CRI configuration. */
  async criConfig(...path: string[]): Promise<Json | undefined> {
    await this.vm.waitFor('lab cri-status | grep -aq RuntimeReady');
    const json = await this.vm.sh(`lab cri-status | grep -ao '{"containerd":.*}'`);
    return getIn(JSON.parse(json), path);
  }

  async runcUsesSystemd(handler = 'runc'): Promise<boolean> {
    return (await this.criConfig('containerd', 'runtimes', handler, 'options', 'SystemdCgroup')) === true;
  }

  async kubeletArguments(): Promise<string[]> {
    return (await this.vm.sh('cat "/proc/$(systemctl show --value -p MainPID kubelet)/cmdline"')).split('\0');
  }

  /** Waits for the lab's pod, and throws unless its container is where that layout puts it. */
  async podRunsIn(layout: PodLayout): Promise<void> {
    await this.vm.waitFor('lab pod-running');
    const cgroup = await this.vm.sh('lab pod-cgroup');
    if (!POD_CGROUPS[layout].test(cgroup)) throw new Error(`the pod is not in a ${layout} cgroup: ${cgroup}`);
  }

  async logindDelaySeconds(): Promise<number> {
    const manager = 'org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager';
    return Number((await this.vm.sh(`busctl get-property ${manager} InhibitDelayMaxUSec`)).slice(2)) / 1e6;
  }

  /** Every configuration file's bytes, mode and owner. A withdrawal leaves its empty directories. */
  files(): Promise<string> {
    return this.vm.sh(`
      set -- /etc /usr/lib/systemd/system/kubelet.service.d /usr/lib/systemd/logind.conf.d \
        /var/lib/kubelet/config.yaml $(ls /var/lib/kubelet/*.env 2>/dev/null)
      { find "$@" ! -type d -printf '%p %y %m %U:%G %l\\n'; find "$@" -type f -exec md5sum {} +; } | sort`);
  }

  /** Changes when anything is written, even with the same bytes, and when a daemon restarts or systemd reloads. */
  activity(): Promise<string> {
    return this.vm.sh(`
      find /etc /var/lib/kubelet/config.yaml $(ls -d /var/lib/provision 2>/dev/null) -printf '%p %C@\\n' | sort
      systemctl show -p InvocationID kubelet containerd systemd-logind
      journalctl -q -b _PID=1 --grep '^Reloading' | wc -l`);
  }

  async cmdline(): Promise<string[]> {
    return (await this.vm.sh('cat /proc/cmdline')).split(' ');
  }

  bootId(): Promise<string> {
    return this.vm.sh('cat /proc/sys/kernel/random/boot_id');
  }

  async cgroupVersion(): Promise<number> {
    return (await this.vm.sh('stat -f -c %T /sys/fs/cgroup')) === 'cgroup2fs' ? 2 : 1;
  }

  /** The loaders' own files, and any one-shot choice. */
  bootFiles(): Promise<string> {
    return this.vm.sh(`
      find /boot -type f \\( -name '*.cfg' -o -name '*.conf' -o -name '.*' \\) -exec md5sum {} + | sort
      grub-editenv - list | grep 'next_entry=.' || true
      find /sys/firmware -name 'LoaderEntryOneShot-*'`);
  }

  /** Reboots by the node's own means, and waits until it runs its pod. */
  async rebootToHealth(this: LabNode<Vm>): Promise<void> {
    await this.vm.reboot();
    await this.vm.waitFor('lab healthy && lab pod-running');
  }

  invocation(unit: string): Promise<string> {
    return this.vm.sh(`systemctl show --value -p InvocationID ${unit}`);
  }
}
