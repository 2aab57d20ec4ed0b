import { expect } from 'vitest';
import { kubeletScenario } from '../lab/scenario.ts';

kubeletScenario("the CPU manager's checkpoint is of another policy", {
  async prepare(node) {
    await node.vm.sh(`
      printf 'cpuManagerPolicy: static\\nreservedSystemCPUs: "0"\\n' >>/var/lib/kubelet/config.yaml
      systemctl restart kubelet`);
    await node.logs('kubelet', 'could not restore state from checkpoint');
  },
  declare: { kubelet: { config: { cpuManagerPolicy: 'static', reservedSystemCPUs: '0' } } },
  flags: ['--disrupt'],
  async verify(node) {
    expect((await node.configz()).cpuManagerPolicy).toBe('static');
    expect(await node.vm.sh('cat /var/lib/kubelet/cpu_manager_state')).toContain('"policyName":"static"');
    await node.vm.waitFor('lab healthy && lab pod-running');
  },
});
