import { expect } from 'vitest';
import { kubeletScenario } from '../lab/scenario.ts';

const shutdownGracePeriodByPodPriority = [
  { priority: 0, shutdownGracePeriodSeconds: 400 },
  { priority: 100000, shutdownGracePeriodSeconds: 50 },
];

kubeletScenario('grace periods by priority replace the simple ones', {
  async prepare(node) {
    expect(await node.logindDelaySeconds()).toBe(300);
  },
  declare: { kubelet: { config: { shutdownGracePeriodByPodPriority } } },
  async verify(node) {
    expect(await node.logindDelaySeconds()).toBe(450);
    expect(await node.configz()).toMatchObject({ shutdownGracePeriod: '0s', shutdownGracePeriodByPodPriority });
    expect(await node.vm.succeeds('lab holds-lock')).toBe(true);
  },
});
