// None of these programs is installed: a running unit of its name, or its socket's path, stands in for each.
import { describe, expect, test } from 'vitest';
import { expectStatus, labNode } from '../lab/scenario.ts';

describe('a node that provision cannot manage', () => {
  const node = labNode('healthy');

  async function expectRefusal(name) {
    const applying = node().provision('apply', { kubelet: { config: { maxPods: 42 } } });
    const { findings } = await expectStatus(applying, 'refused', 1);
    expect(findings).toMatchObject([{ id: 'unsupported-node', message: expect.stringContaining(name) }]);
    expect(await node().vm.succeeds('test -e /var/lib/provision')).toBe(false);
  }

  test.each([
    ['k3s', 'k3s-agent'],
    ['RKE2', 'rke2-server'],
    ['k0s', 'k0sworker'],
    ['MicroK8s', 'snap.microk8s.daemon-kubelite'],
    ['EKS nodeadm', 'nodeadm-run'],
  ])('%s is refused by name', async (name, unit) => {
    await node().vm.sh(`systemd-run --unit=${unit}.service sleep infinity`);
    await expectRefusal(name);
    await node().vm.sh(`systemctl stop ${unit}.service`);
  });

  test.each([
    ['CRI-O', '/run/crio/crio.sock'],
    ['Docker', '/run/cri-dockerd.sock'],
  ])('%s is refused by name', async (name, socket) => {
    await node().vm.sh(`echo 'KUBELET_EXTRA_ARGS=--container-runtime-endpoint=unix://${socket}' >/etc/default/kubelet`);
    await expectRefusal(name);
  });
});
