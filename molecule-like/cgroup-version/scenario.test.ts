import { expect } from 'vitest';
import { expectStatus, scenario } from '../lab/scenario.ts';

const flags = ['--reboot', '--disrupt'];

async function regenerateAndReboot(node) {
  await node.vm.sh('update-grub');
  await node.rebootToHealth();
}

scenario('kubelet 1.17 needs cgroup v1', {
  snapshot: 'healthy',
  async prepare(node) {
    await node.vm.sh('sed -i /^shutdownGrace/d /var/lib/kubelet/config.yaml; lab switch-kubelet 1.17.5');
    await node.logs('kubelet', 'Failed to start ContainerManager');
    const files = await node.files();
    const { findings } = await expectStatus(
      node.provision('apply', { cgroup: { version: 2 } }, ...flags),
      'refused',
      1,
    );
    expect(findings).toMatchObject([
      { id: 'cgroup-version-unsupported', remedy: expect.stringContaining('version: 1') },
    ]);
    expect(await node.files()).toBe(files);
  },
  declare: { cgroup: { version: 1 } },
  flags,
  async verify(node) {
    expect(await node.cgroupVersion()).toBe(1);
    expect(await node.vm.sh('kubelet --version; lab healthy')).toBe('Kubernetes v1.17.5\nok');
    await node.podRunsIn('systemd');
  },
  sideEffect: regenerateAndReboot,
});

scenario('kubelet 1.34 moves from cgroup v1 to v2', {
  snapshot: 'healthy',
  async prepare(node) {
    await node.vm.sh("sed -i 's/quiet/quiet systemd.unified_cgroup_hierarchy=false/' /etc/default/grub.d/50-cloud*");
    await regenerateAndReboot(node);
    expect(await node.cgroupVersion()).toBe(1);
    await node.vm.sh('rm /var/tmp/pre-stop');
    await expectStatus(node.provision('apply', { cgroup: { version: 2 } }, '--reboot'), 'blocked', 2);
  },
  declare: { cgroup: { version: 2 } },
  flags,
  async verify(node, { findings }) {
    expect(await node.cgroupVersion()).toBe(2);
    expect(await node.cmdline()).toEqual(expect.arrayContaining(['console=ttyS0', 'quiet', 'norandmaps']));
    // The reboot waited for the kubelet's inhibitor.
    expect(await node.vm.succeeds('lab healthy && test -e /var/tmp/pre-stop')).toBe(true);
    expect(findings.map(({ id }) => id)).toEqual(['cgroup-v2-old-jvms']);
  },
  sideEffect: regenerateAndReboot,
});
