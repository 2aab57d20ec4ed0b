import { describe, expect, test } from 'vitest';
import { until } from '../lab/poll.ts';
import { startProvision, withInventory } from '../lab/provision.ts';
import { expectStatus, labNode } from '../lab/scenario.ts';

const declared = { kubelet: { config: { maxPods: 42 } } };

describe('a controller that dies in the middle of a run', () => {
  const node = labNode('healthy');

  test('the node undoes the run by itself', async () => {
    const [files, kubelet] = [await node().files(), await node().invocation('kubelet')];
    await withInventory(node().inventory(declared), async (inventory) => {
      const applying = startProvision(['apply', inventory]);
      await until('the new kubelet', async () => (await node().invocation('kubelet')) !== kubelet);
      await applying.kill('SIGKILL');
    });
    await node().vm.waitFor('grep -qx undone /var/lib/provision/latest/status');
    expect(await node().files()).toBe(files);
    expect((await node().configz()).maxPods).toBe(110);
  });

  test('the next apply succeeds', async () => {
    await expectStatus(node().provision('apply', declared), 'changed', 0);
    expect((await node().configz()).maxPods).toBe(42);
  });
});
