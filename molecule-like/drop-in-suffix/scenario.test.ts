import { expect } from 'vitest';
import { scenario } from '../lab/scenario.ts';

const declare = { kubelet: { config: { maxPods: 42 } } };

scenario('a config drop-in has the wrong suffix, kubelet 1.34', {
  snapshot: 'healthy',
  async prepare(node) {
    await node.run(import.meta.dirname);
    expect((await node.configz()).maxPods).toBe(110);
  },
  declare,
  async verify(node, { findings }) {
    expect((await node.configz()).maxPods).toBe(42);
    // The operator's directory is reused, so the unit needs no drop-in.
    expect(await node.vm.sh('ls /etc/kubernetes/site.d')).toBe('50-pods.yaml\nzz-provision.conf');
    expect(await node.vm.succeeds('test -e /etc/systemd/system/kubelet.service.d')).toBe(false);
    expect(findings).toMatchObject([{ id: 'kubelet-drop-in-ignored' }]);
  },
});

scenario('a config drop-in has the wrong suffix, kubelet 1.25', {
  snapshot: 'healthy-1.25',
  async prepare(node) {
    await node.run(import.meta.dirname);
    await node.logs('kubelet', 'unknown flag: --config-dir');
  },
  declare,
  async verify(node) {
    expect((await node.configz()).maxPods).toBe(42);
    expect(await node.vm.sh('cat /etc/default/kubelet')).toBe('KUBELET_EXTRA_ARGS="--node-labels=site=a"');
  },
});
