import { readFile } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { LabNode } from '../lab/node.ts';
import { expectStatus } from '../lab/scenario.ts';

/** The six that a kubelet sets, and the one that the test sets in the container. */
const TUNABLES = [
  ...['vm/overcommit_memory', 'vm/panic_on_oom', 'kernel/panic', 'kernel/panic_on_oops'],
  ...['kernel/keys/root_maxkeys', 'kernel/keys/root_maxbytes', 'net/ipv4/tcp_keepalive_time'],
];

function machineTunables(): Promise<string[]> {
  return Promise.all(TUNABLES.map(async (name) => `${name} ${await readFile(`/proc/sys/${name}`, 'utf8')}`));
}

test("apply changes a container node, and not the machine's kernel", async () => {
  const before = await machineTunables();
  const node = await LabNode.inContainer();
  onTestFinished(() => node.destroy());
  await node.podRunsIn('systemd');
  expect(await node.vm.sh("find /proc/sys -type f -writable ! -path '/proc/sys/net/*'")).toBe('');
  const files = await node.files();

  const declared = {
    kubelet: { config: { maxPods: 42, shutdownGracePeriod: '10m' } },
    cgroup: { driver: 'cgroupfs' },
    kernel: { sysctl: { 'net.ipv4.tcp_keepalive_time': 601 } },
  };
  await expectStatus(node.provision('apply', declared, '--disrupt'), 'changed', 0);
  expect(await node.configz()).toMatchObject({ maxPods: 42, shutdownGracePeriod: '10m0s', cgroupDriver: 'cgroupfs' });
  expect(await node.logindDelaySeconds()).toBe(600);
  expect(await node.runcUsesSystemd()).toBe(false);
  expect(await node.vm.sh('sysctl -n net.ipv4.tcp_keepalive_time')).toBe('601');
  await node.podRunsIn('cgroupfs');
  expect(await node.files()).not.toBe(files);

  expect(await machineTunables()).toEqual(before);
});
