// One QEMU process.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Guest } from './guest.ts';
import { freePort, say } from './machine.ts';
import { until } from './poll.ts';

/** Where a guest finds `serverPort`. */
export const LAB_SERVER = '10.0.2.100:8443';

export class Vm extends Guest {
  private constructor(
    /** Holds disk.qcow2 and the login key; sockets and the console log go here too. */
    folder: string,
    port: number,
    private readonly qemu: ChildProcess,
  ) {
    super(folder, port);
  }

  /** `serverPort` is on this machine's loopback. */
  static async start(folder: string, extraArguments: string[] = [], serverPort?: number): Promise<Vm> {
    const port = await freePort();
    const server = serverPort ? `,guestfwd=tcp:${LAB_SERVER}-cmd:nc -N 127.0.0.1 ${serverPort}` : '';
    // Always emulated: a snapshot taken under one accelerator does not load under another.
    const qemu = spawn(
      'qemu-system-x86_64',
      [
        // With a thread for each CPU, a guest can hang for good when its kernel patches its own code.
        ['-accel', 'tcg,thread=single', '-smp', '2', '-m', '1536'],
        ['-display', 'none', '-serial', 'file:console.log', '-qmp', 'unix:qmp.sock,server=on,wait=off'],
        ['-drive', 'file=disk.qcow2,if=virtio,cache=unsafe', '-device', 'virtio-rng-pci'],
        // The guest can reach nothing but a server of the test's. The only way in is this port on loopback.
        ['-nic', `user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:${port}-:22${server}`],
        extraArguments,
      ].flat(),
      { cwd: folder, stdio: ['ignore', 'ignore', 'pipe'] },
    );
    createInterface({ input: qemu.stderr }).on('line', (line) => line.includes('terminating on signal') || say(line));
    process.once('exit', () => qemu.kill());
    const vm = new Vm(folder, port, qemu);
    await vm.waitForLogin();
    return vm;
  }

  async reboot(): Promise<void> {
    const before = await this.sh('cat /proc/sys/kernel/random/boot_id');
    await this.succeeds('systemctl reboot');
    await this.waitFor(`[ "$(cat /proc/sys/kernel/random/boot_id)" != ${before} ]`, 600);
  }

  /** As if the power had failed: whatever the guest has not written to its disk is lost. */
  async cutPower(): Promise<void> {
    await this.hangUp();
    await this.monitor('system_reset');
    await this.waitForLogin();
  }

  async powerOff(): Promise<void> {
    const exited = once(this.qemu, 'exit');
    await this.succeeds('systemctl poweroff');
    await exited;
  }

  async save(snapshot: string): Promise<void> {
    await this.sh('sync');
    await this.hangUp();
    await this.monitor(`savevm ${snapshot}`);
  }

  async rewind(snapshot: string): Promise<void> {
    await this.hangUp();
    await this.monitor(`loadvm ${snapshot}`);
    await this.waitForLogin();
  }

  console(): Promise<string> {
    return readFile(join(this.folder, 'console.log'), 'utf8');
  }

  async stop(): Promise<void> {
    if (this.qemu.exitCode !== null || this.qemu.signalCode !== null) return;
    await this.hangUp();
    const exited = once(this.qemu, 'exit');
    this.qemu.kill();
    await exited;
  }

  /** A rewound guest wakes up in the past, so the first login sets its clock. */
  private async waitForLogin(): Promise<void> {
    const setClock = (): Promise<boolean> => {
      if (this.qemu.exitCode !== null) throw new Error(`QEMU exited with ${this.qemu.exitCode}`);
      return this.succeeds(`date -s @${Math.ceil(Date.now() / 1000)}`);
    };
    await until('the guest to accept a login', setClock, 600);
  }

  private async monitor(line: string): Promise<void> {
    const socket = connect(join(this.folder, 'qmp.sock'));
    const command = { execute: 'human-monitor-command', arguments: { 'command-line': line }, id: 'command' };
    socket.write(`{"execute":"qmp_capabilities"}${JSON.stringify(command)}`);
    for await (const text of createInterface({ input: socket })) {
      const reply = JSON.parse(text);
      if (reply.id !== 'command') continue;
      socket.destroy();
      if (reply.return === '') return;
      throw new Error(`QEMU refused \`${line}\`: ${text}`);
    }
    throw new Error(`QEMU went away during \`${line}\``);
  }
}
