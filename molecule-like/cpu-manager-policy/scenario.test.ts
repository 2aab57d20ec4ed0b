// A checkpoint of another policy stops the kubelet, in either direction.
import { describe, expect, test } from 'vitest';
import { expectStatus, expectUntouched, labNode } from '../lab/scenario.ts';

const fixed = { kubelet: { config: { cpuManagerPolicy: 'static', reservedSystemCPUs: '0' } } };
const failing = { verify: { canaryPod: false, commands: ['cp /var/lib/kubelet/cpu_manager_state /run/seen; false'] } };

describe('cpuManagerPolicy', () => {
  const node = labNode('healthy');
  const policyIn = async (file) => JSON.parse(await node().vm.sh(`cat ${file}`)).policyName;

  async function expectHealthyOn(policy) {
    await node().vm.waitFor('lab healthy && lab pod-running');
    expect((await node().configz()).cpuManagerPolicy).toBe(policy);
    expect(await policyIn('/var/lib/kubelet/cpu_manager_state')).toBe(policy);
    expect(await node().vm.sh('systemctl show --value -p NRestarts kubelet')).toBe('0');
  }

  test('goes to static, and back by a failed verify', async () => {
    await expectStatus(node().provision('apply', { ...fixed, ...failing }, '--disrupt'), 'rolled-back', 1);
    expect(await policyIn('/run/seen')).toBe('static');
    await expectHealthyOn('none');
  });

  test('goes to static', async () => {
    await expectStatus(node().provision('apply', fixed, '--disrupt'), 'changed', 0);
    await expectHealthyOn('static');
  });

  test('and back by rollback, which needs --disrupt too', async () => {
    await expectUntouched(node(), () => expectStatus(node().provision('rollback', {}), 'blocked', 2));
    await expectStatus(node().provision('rollback', {}, '--disrupt'), 'changed', 0);
    await expectHealthyOn('none');
  });
});
