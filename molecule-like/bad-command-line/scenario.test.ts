import { describe, expect, test } from 'vitest';
import { expectFallback } from '../lab/bad-boot.ts';
import { expectStatus, labNode } from '../lab/scenario.ts';

const NO_NETWORK = 'module_blacklist=virtio_net';

describe('a command line that boots, but not into a working node', () => {
  const node = labNode('healthy');

  test('with no network, the node goes back by itself', async () => {
    const { findings } = await expectFallback(node(), NO_NETWORK);
    expect(await node().vm.sh('journalctl -k -b -1')).toContain('Module virtio_net is blacklisted');
    expect(findings).toMatchObject([{ id: 'undone-by-node', message: expect.stringContaining('heard nothing') }]);
  });

  test('stuck at an emergency prompt, the node goes back by itself', async () => {
    await expectFallback(node(), 'systemd.unit=emergency.target', '30s');
    expect(await node().console()).toContain('You are in emergency mode');
  });

  test('with a kubelet that can start no pod, the controller takes it back', async () => {
    const { findings } = await expectFallback(node(), 'cgroup_disable=memory', '3m');
    expect(findings[0].id).toBe('pods-not-back');
  });

  test('left in the default entry by a run without --reboot, it is still only tried', async () => {
    const bootFiles = await node().bootFiles();
    await expectStatus(node().provision('apply', { kernel: { cmdline: [NO_NETWORK] } }), 'awaiting-reboot', 2);
    const declared = { timeouts: { confirm: '30s' }, kernel: { cmdline: [NO_NETWORK] } };
    const { findings } = await expectStatus(
      node().provision('apply', declared, '--reboot', '--disrupt'),
      'rolled-back',
      1,
    );
    expect(findings.map(({ id }) => id)).toEqual(['undone-by-node', 'default-entry-unproven']);
    await node().vm.waitFor('true');
    await expectStatus(node().provision('apply', {}), 'changed', 0);
    expect(await node().bootFiles()).toBe(bootFiles);
  });
});

describe('a GRUB that cannot boot an entry just once', () => {
  const node = labNode('healthy');

  test('the plan says that there is no fallback; a node that boots at all still goes back', async () => {
    await node().vm.sh('chmod -x /etc/grub.d/41_custom; update-grub');
    const plan = await node().provision('plan', { kernel: { cmdline: [NO_NETWORK] } }, '--reboot', '--disrupt');
    expect(plan.findings).toMatchObject([{ id: 'boot-has-no-fallback' }]);
    await expectFallback(node(), NO_NETWORK, '30s');
  });
});
