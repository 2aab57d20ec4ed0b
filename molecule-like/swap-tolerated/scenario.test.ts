import { expect } from 'vitest';
import { kubeletScenario } from '../lab/scenario.ts';

kubeletScenario('swap is on, and is meant to be', {
  async prepare(node) {
    await node.vm.sh('swapon "$(lab swap-file a)"; systemctl restart kubelet');
    await node.logs('kubelet', 'running with swap on is not supported');
  },
  declare: { kubelet: { config: { failSwapOn: false } } },
  async verify(node) {
    expect((await node.configz()).failSwapOn).toBe(false);
    expect(await node.vm.succeeds('lab healthy && grep -q swap-a /proc/swaps')).toBe(true);
  },
});
