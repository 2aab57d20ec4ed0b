import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Cluster } from '../lab/cluster.ts';
import { LabNode } from '../lab/node.ts';
import { until } from '../lab/poll.ts';
import { startProvision, withInventory } from '../lab/provision.ts';
import { expectStatus, expectUntouched, sharedNode } from '../lab/scenario.ts';
import { LAB_SERVER } from '../lab/vm.ts';

const SAW_WORKLOAD = 'if pgrep -f "lab-we[b]"; then touch /run/saw-workload; fi';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await Cluster.start();
  vi.stubEnv('PATH', `${dirname(cluster.kubectlPath)}:${process.env.PATH}`);
});
afterAll(() => cluster?.stop());

const declared = (driver, more = {}) => ({
  cgroup: { driver },
  rollout: { drain: true, kubeconfig: cluster.kubeconfig },
  verify: { commands: [SAW_WORKLOAD] },
  ...more,
});
const isCordoned = async () =>
  (await cluster.kubectl('get', 'node', 'node1', '-o', 'jsonpath={.spec.unschedulable}')) === 'true';
const runningPod = () =>
  cluster.kubectl('get', 'pods', '-l', 'app=web', '--field-selector=status.phase=Running', '-o', 'name');

describe('a node in a cluster', () => {
  const node = sharedNode(() => LabNode.create('healthy', { serverPort: cluster.port }));
  let pod: string;

  test('prepare: it joins, and runs a pod that a budget protects', async () => {
    await node().vm.sh(`
      echo '${cluster.kubeconfigFor(LAB_SERVER)}' >/etc/kubernetes/kubelet.conf
      mkdir -p /etc/cni/net.d
      echo '{"cniVersion": "0.3.1", "name": "lab", "type": "loopback"}' >/etc/cni/net.d/lab.conf
      echo KUBELET_EXTRA_ARGS=--kubeconfig=/etc/kubernetes/kubelet.conf >/etc/default/kubelet
      systemctl restart containerd kubelet`);
    await cluster.kubectl('create', '-f', join(import.meta.dirname, 'workload.yaml'));
    await until('the pod', async () => (await runningPod()) !== '', 400);
    pod = await runningPod();
  });

  test('a budget that forbids eviction leaves the node unchanged and uncordoned', async () => {
    const apply = () => node().provision('apply', declared('cgroupfs', { timeouts: { drain: '10s' } }));
    const { findings } = await expectUntouched(node(), () => expectStatus(apply(), 'refused', 1));
    expect(findings).toMatchObject([{ id: 'drain-failed', message: expect.stringContaining('disruption budget') }]);
    expect([await isCordoned(), await runningPod()]).toEqual([false, pod]);
  });

  test('the cordon of a run that was killed is lifted by the next, which drains nothing', async () => {
    await withInventory(node().inventory(declared('cgroupfs')), async (file) => {
      const controller = startProvision(['apply', file], { detached: true });
      await until('the cordon', isCordoned, 300);
      // With its kubectl.
      process.kill(-controller.child.pid, 'SIGKILL');
      await controller;
    });
    await expectStatus(node().provision('apply', { rollout: declared().rollout }), 'ok', 0);
    expect([await isCordoned(), await runningPod()]).toEqual([false, pod]);
  });

  test('a disruptive change drains, applies, verifies and uncordons', async () => {
    await cluster.kubectl('delete', 'poddisruptionbudget', 'web');
    await expectStatus(node().provision('apply', declared('cgroupfs')), 'changed', 0);
    expect([await isCordoned(), await node().vm.succeeds('ls /run/saw-workload')]).toEqual([false, false]);
    await node().podRunsIn('cgroupfs');
    await until('a new pod', async () => !['', pod].includes(await runningPod()), 400);
  });

  test('so does a reboot, and the node is Ready in its new boot before the cordon goes', async () => {
    const [bootId, old] = [await node().bootId(), await runningPod()];
    const withWord = declared('cgroupfs', { kernel: { cmdline: ['lab=1'] } });
    await expectStatus(node().provision('apply', withWord, '--reboot'), 'changed', 0);
    const reported = await cluster.kubectl('get', 'node', 'node1', '-o', 'jsonpath={.status.nodeInfo.bootID}');
    expect(reported).not.toBe(bootId);
    expect([reported, await isCordoned()]).toEqual([await node().bootId(), false]);
    await until('a new pod', async () => !['', old].includes(await runningPod()), 400);
  });

  test('a node that was cordoned before stays so, through a rollback that drains', async () => {
    await cluster.kubectl('cordon', 'node1');
    await expectStatus(node().provision('rollback', declared('cgroupfs'), '--reboot'), 'changed', 0);
    expect([await isCordoned(), await runningPod()]).toEqual([true, '']);
    expect(await node().cmdline()).not.toContain('lab=1');
  });
});
