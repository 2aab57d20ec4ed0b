import { expect } from 'vitest';
import { scenario } from '../lab/scenario.ts';

scenario('config.toml has lost its version line', {
  snapshot: 'healthy',
  async prepare(node) {
    await node.vm.sh("sed -i '/^version/d' /etc/containerd/config.toml; systemctl restart containerd");
    expect(await node.vm.sh('cat /etc/containerd/config.toml')).toContain('SystemdCgroup = true');
    expect(await node.runcUsesSystemd()).toBe(false);
  },
  declare: { cgroup: { driver: 'systemd' } },
  flags: ['--disrupt'],
  async verify(node) {
    expect(await node.runcUsesSystemd()).toBe(true);
    expect(await node.criConfig('cni', 'binDir')).toBe('/usr/lib/cni');
    await node.podRunsIn('systemd');
  },
});
