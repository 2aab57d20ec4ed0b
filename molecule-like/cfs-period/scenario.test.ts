import { expect } from 'vitest';
import { kubeletScenario, scenario } from '../lab/scenario.ts';

kubeletScenario('a CFS period lacks its feature gate', {
  async prepare(node) {
    await node.vm.sh("echo 'cpuCFSQuotaPeriod: 20ms' >>/var/lib/kubelet/config.yaml; systemctl restart kubelet");
    await node.logs('kubelet', 'requires feature gate CustomCPUCFSQuotaPeriod');
  },
  declare: { kubelet: { config: { cpuCFSQuotaPeriod: '20ms', featureGates: { CustomCPUCFSQuotaPeriod: true } } } },
  async verify(node) {
    expect((await node.configz()).cpuCFSQuotaPeriod).toBe('20ms');
    expect(await node.vm.succeeds('lab healthy && lab pod-running')).toBe(true);
  },
});

scenario('a CFS period of 100us starts no pod under a healthy kubelet 1.25', {
  snapshot: 'healthy-1.25',
  async prepare(node) {
    await node.run(import.meta.dirname);
    await node.logs('kubelet', 'cpu.max: invalid argument');
    expect(await node.vm.succeeds('lab healthy && ! lab pod-running')).toBe(true);
  },
  declare: { kubelet: { config: { cpuCFSQuotaPeriod: '100ms' } } },
  async verify(node) {
    await node.vm.waitFor('lab pod-running');
    expect(await node.vm.sh('cat "/sys/fs/cgroup$(lab pod-cgroup | cut -c4-)/cpu.max"')).toBe('20000 100000');
  },
});
