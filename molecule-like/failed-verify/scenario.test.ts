import { describe, expect, test } from 'vitest';
import { expectStatus, expectUntouched, labNode } from '../lab/scenario.ts';

const config = { maxPods: 42, shutdownGracePeriod: '10m' };
// Only the kubelet knows its feature gates. It looks for the CPUs only once it has accepted its configuration.
const invalid = { kubelet: { config: { ...config, featureGates: { NoSuchGate: true } } } };
const fatal = {
  kubelet: { config: { ...config, reservedSystemCPUs: '63' } },
  waive: { 'kubelet-rejects-config': 'the gate foresees this, and it is the undo that is tested' },
};

describe.each(['healthy', 'healthy-1.25'] as const)('a change that stops the kubelet, on %s', (snapshot) => {
  const node = labNode(snapshot);
  let before: Awaited<ReturnType<typeof state>>;

  const state = async () => ({
    files: await node().files(),
    directories: await node().vm.sh('find /etc -type d | sort'),
    maxPods: (await node().configz()).maxPods,
    delay: await node().logindDelaySeconds(),
    pod: await node().vm.sh('lab pod-pid'),
  });

  test('prepare', async () => {
    await node().run(import.meta.dirname);
    before = await state();
    expect(before.maxPods).toBe(50);
  });

  test('what the kubelet rejects in a trial costs no write and no restart', async () => {
    const refused = () => expectStatus(node().provision('apply', invalid), 'refused', 1);
    const { findings } = await expectUntouched(node(), refused);
    expect(findings[0].message).toContain('unrecognized feature gate: NoSuchGate');
  });

  test("converge fails, and quotes the kubelet's own error", async () => {
    const { findings, changes } = await expectStatus(node().provision('apply', fatal), 'rolled-back', 1);
    expect(findings[0].message).toContain('is not a subset of online-cpus');
    expect(changes).toContainEqual(expect.objectContaining({ kind: 'edit-file', path: '/etc/default/kubelet' }));
    await node().logs('kubelet', 'is not a subset of online-cpus');
  });

  test('verify: the same bytes, modes and owners, and a healthy kubelet', async () => {
    expect(await node().vm.succeeds('lab healthy && lab holds-lock')).toBe(true);
    expect(await state()).toEqual(before);
  });
});
