import { describe, expect, test } from 'vitest';
import { expectStatus, labNode } from '../lab/scenario.ts';

// The runtime needs more than one process to start a container. The kubelet does not know that.
const kubelet = { config: { podPidsLimit: 1 } };

describe('a change that leaves the kubelet healthy, and starts no pod', () => {
  const node = labNode('healthy');
  const canaryIsGone = () =>
    node().vm.sh(`
      [ "$(ls -A /etc/kubernetes/manifests)" = workload.yaml ]
      ! grep -qs provision-canary /run/containerd/io.containerd.runtime.v2.task/k8s.io/*/config.json`);

  test('without the canary it commits, and the next pod does not start', async () => {
    await expectStatus(node().provision('apply', { kubelet, verify: { canaryPod: false } }), 'changed', 0);
    await node().vm.sh(`sed 's/workload/second/' /opt/lab/pod.yaml >/etc/kubernetes/manifests/second.yaml`);
    await node().vm.waitFor("journalctl -b -u kubelet | grep 'Error syncing pod' | grep -q second-node1");
    expect(await node().vm.succeeds("lab healthy && ! pgrep -f 'lab-secon[d]'")).toBe(true);
    await node().vm.sh('rm /etc/kubernetes/manifests/second.yaml');
    await expectStatus(node().provision('rollback', {}), 'changed', 0);
  });

  test('with the canary it is rolled back', async () => {
    const [files, pod] = [await node().files(), await node().vm.sh('lab pod-pid')];
    const { findings } = await expectStatus(node().provision('apply', { kubelet }), 'rolled-back', 1);
    expect(findings).toMatchObject([{ id: 'canary-failed', message: expect.stringContaining('CreatePodSandbox') }]);
    expect((await node().configz()).podPidsLimit).toBe(-1);
    expect([await node().files(), await node().vm.sh('lab pod-pid')]).toEqual([files, pod]);
    await canaryIsGone();
  });

  test('a sound change starts it in a scope of its own, and leaves nothing of it', async () => {
    const sound = { kubelet: { config: { podPidsLimit: 100 } } };
    const { findings, run } = await expectStatus(node().provision('apply', sound), 'changed', 0);
    expect(findings).toEqual([]);
    await node().logs('containerd', `Name:provision-canary-${run?.toLowerCase()}-node1`);
    await node().logs('containerd', 'ContainerMetadata{Name:canary,');
    await canaryIsGone();
  });
});
