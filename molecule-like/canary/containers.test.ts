import { describe, expect, test } from 'vitest';
import { containerNode, expectStatus } from '../lab/scenario.ts';

const SECRET = 'hunter2hunter2';

describe('where no canary can be tried, the report says so', () => {
  const node = containerNode();

  async function expectNotTried(config, reason) {
    const { findings } = await expectStatus(node().provision('apply', { kubelet: { config } }), 'changed', 0);
    expect(findings).toMatchObject([{ id: 'canary-not-tried', message: expect.stringContaining(reason) }]);
    expect(await node().vm.sh('journalctl -u containerd')).not.toContain('provision-canary');
  }

  test('on a full node, whose pod the kubelet would evict for it', async () => {
    const pod = await node().vm.sh('lab pod-pid');
    await expectNotTried({ maxPods: 1 }, 'the node is full');
    expect(await node().vm.sh('lab pod-pid')).toBe(pod);
  });

  test('with no sandbox image', async () => {
    await node().vm.sh('ctr -n k8s.io images ls -q | grep pause | xargs ctr -n k8s.io images rm');
    await expectNotTried({ maxPods: 42 }, 'is not on the node');
  });

  test('with no static pod path', async () => {
    await node().vm.sh('rm /etc/kubernetes/manifests/workload.yaml');
    await node().vm.waitFor('[ -z "$(ctr -n k8s.io tasks ls -q)" ]');
    await expectNotTried({ staticPodPath: '/etc/nowhere' }, '/etc/nowhere');
  });
});

describe('verify.commands', () => {
  const node = containerNode();
  const declared = (ttl, ...commands) => ({
    kernel: { sysctl: { 'net.ipv4.ip_default_ttl': ttl } },
    verify: { commands },
  });
  const ttl = () => node().vm.sh('sysctl -n net.ipv4.ip_default_ttl');

  test('see the change, and may outlast timeouts.confirm or leave a process behind', async () => {
    const commands = ['sysctl -n net.ipv4.ip_default_ttl >/tmp/seen', 'sleep 8', 'sleep 600 &'];
    await expectStatus(
      node().provision('apply', { ...declared(99, ...commands), timeouts: { confirm: '5s' } }),
      'changed',
      0,
    );
    expect(await node().vm.sh('cat /tmp/seen')).toBe('99');
  });

  test('one that fails undoes the run, and shows no secret', async () => {
    const failing = `TOKEN=${SECRET}\nps -eo args >/tmp/processes\necho "it's broken: token=$TOKEN" >&2; exit 7`;
    const report = await expectStatus(node().provision('apply', declared(77, 'true', failing)), 'rolled-back', 1);
    expect(report.findings[0].message).toBe(
      "Could not pass verify.commands[1]: exit status 7: it's broken: token=(hidden)",
    );
    expect(report.output + (await node().vm.sh('cat /tmp/processes; journalctl'))).not.toContain(SECRET);
    expect(await ttl()).toBe('99');
  });

  test('so does one that hangs', async () => {
    const hanging = { ...declared(77, 'sleep 600'), timeouts: { verify: '3s' } };
    const { findings } = await expectStatus(node().provision('apply', hanging), 'rolled-back', 1);
    expect(findings[0].message).toContain('did not end within 3 s');
    expect(await ttl()).toBe('99');
  });
});
