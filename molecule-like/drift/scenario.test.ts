import { describe, expect, test } from 'vitest';
import { provision } from '../lab/provision.ts';
import { expectStatus, expectUntouched, labNode } from '../lab/scenario.ts';

const declared = { kubelet: { config: { shutdownGracePeriod: '5m', maxPods: 110 } } };

describe('a managed node', () => {
  const node = labNode('healthy');
  let kubelet: string;

  test('values that hold already are written with no restart', async () => {
    kubelet = await node().invocation('kubelet');
    await expectStatus(node().provision('apply', declared), 'changed', 0);
    expect(await node().invocation('kubelet')).toBe(kubelet);
  });

  test('check sees files that sort later, while the live values are still right', async () => {
    await node().run(import.meta.dirname, 'shadow.sh');
    const { settings } = await expectStatus(node().provision('check', declared), 'drifted', 2);
    expect(settings.filter(({ status }) => status === 'drifted')).toMatchObject([
      { live: 110, next: 20, source: { file: '/etc/kubernetes/kubelet.conf.d/zzz-vendor.conf', line: 3 } },
      { key: 'logind.InhibitDelayMaxSec', live: '5m', next: '10s' },
      { key: 'logind.kubeletInhibitor', live: 'held' },
    ]);
  });

  test('apply sorts after them, again with no restart', async () => {
    await expectStatus(node().provision('apply', declared), 'changed', 0);
    expect(await node().invocation('kubelet')).toBe(kubelet);
    await node().vm.sh('systemctl restart systemd-logind; systemctl restart kubelet');
    expect((await node().configz()).maxPods).toBe(110);
    expect(await node().logindDelaySeconds()).toBe(300);
  });

  test('another inventory is refused, unless it takes the node over', async () => {
    const other = { ...node().inventory({ kubelet: { config: { maxPods: 110 } } }), name: 'other' };
    await expectUntouched(node(), () => expectStatus(provision('apply', other), 'refused', 1));
    await expectStatus(provision('apply', other, '--take-over'), 'changed', 0);
    expect(await node().vm.sh('ls /etc/systemd/logind.conf.d')).not.toContain('provision');
    await expectStatus(node().provision('apply', declared), 'refused', 1);
  });
});
