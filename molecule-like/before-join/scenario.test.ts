import { describe, expect, test } from 'vitest';
import { expectStatus, labNode } from '../lab/scenario.ts';

const declared = { cgroup: { driver: 'systemd' }, kubelet: { config: { shutdownGracePeriod: '5m', maxPods: 42 } } };

describe('a node whose kubelet has no config file yet', () => {
  const node = labNode('stock');

  test('prepare', async () => {
    await node().vm.sh('mv /var/lib/kubelet/config.yaml /root/; systemctl restart kubelet');
    await node().logs('kubelet', 'config.yaml: no such file');
  });

  test('converge, and idempotence', async () => {
    await expectStatus(node().provision('apply', declared), 'awaiting-join', 0);
    const again = await expectStatus(node().provision('apply', declared), 'awaiting-join', 0);
    expect(again.changes).toEqual([]);
  });

  test('verify: the settings are live once the file is there, as after a join', async () => {
    await node().vm.sh('mv /root/config.yaml /var/lib/kubelet/; systemctl restart kubelet');
    await node().vm.waitFor('lab healthy && lab holds-lock');
    expect((await node().configz()).maxPods).toBe(42);
    await expectStatus(node().provision('check', declared), 'ok', 0);
  });
});
