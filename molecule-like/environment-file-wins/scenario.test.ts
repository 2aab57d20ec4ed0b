import { expect } from 'vitest';
import { kubeletScenario } from '../lab/scenario.ts';

kubeletScenario('an environment file beats a unit drop-in', {
  async prepare(node) {
    await node.run(import.meta.dirname);
    expect(await node.vm.sh('systemctl show -p Environment kubelet')).toContain('--max-pods=42');
    expect((await node.configz()).maxPods).toBe(110);
  },
  declare: { kubelet: { config: { maxPods: 42 } } },
  async verify(node) {
    expect((await node.configz()).maxPods).toBe(42);
  },
});
