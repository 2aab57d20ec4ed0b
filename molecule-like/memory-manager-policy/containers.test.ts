import { describe, expect, test } from 'vitest';
import { containerNode, expectStatus } from '../lab/scenario.ts';

const reservedMemory = [{ numaNode: 0, limits: { memory: '100Mi' } }];
const fixed = { kubelet: { config: { memoryManagerPolicy: 'Static', reservedMemory } } };

describe('memoryManagerPolicy', () => {
  const node = containerNode();

  async function expectHealthyOn(policy) {
    await node().vm.waitFor('lab healthy && lab pod-running');
    expect((await node().configz()).memoryManagerPolicy).toBe(policy);
    expect(JSON.parse(await node().vm.sh('cat /var/lib/kubelet/memory_manager_state')).policyName).toBe(policy);
  }

  test('goes to Static and back by a failed verify, though there was no checkpoint', async () => {
    await node().vm.sh('rm /var/lib/kubelet/memory_manager_state');
    const failing = { ...fixed, verify: { commands: ['false'] } };
    await expectStatus(node().provision('apply', failing, '--disrupt'), 'rolled-back', 1);
    await expectHealthyOn('None');
  });

  test('stays Static when its withdrawal fails', async () => {
    await expectStatus(node().provision('apply', fixed, '--disrupt'), 'changed', 0);
    await expectStatus(node().provision('apply', { verify: { commands: ['false'] } }, '--disrupt'), 'rolled-back', 1);
    await expectHealthyOn('Static');
  });

  test('goes back by rollback', async () => {
    await expectStatus(node().provision('rollback', {}, '--disrupt'), 'changed', 0);
    await expectHealthyOn('None');
  });
});
