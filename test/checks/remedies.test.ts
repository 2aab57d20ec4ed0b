// A remedy has to be right when it is followed to the letter.
import { expect, test } from 'vitest';
import { diagnose } from '../../src/checks/diagnose.ts';
import { lines } from '../support/files.ts';
import { CONTAINERD_CONFIG, extraArgs } from '../support/kubeadm.ts';
import { bootNode, edited, withLive } from '../support/node.ts';
import { config, converge } from '../support/plans.ts';
import { configured, SICK_NODES } from '../support/sick-nodes.ts';

const remedyOf = (id, node, spec = {}) => diagnose(node, spec, 'doctor').find((finding) => finding.id === id)?.remedy;
const withToml = (...text) => bootNode({ files: { [CONTAINERD_CONFIG]: lines('version = 2', ...text) } });

test.for([
  ['disabled_plugins = ["cri"]', /^Remove the CRI from disabled_plugins/],
  ['disabled_plugins = ["zfs"]', /full name, io\.containerd\.snapshotter\.v1\.zfs\.$/],
  ['[plugins.cri]', /full name, io\.containerd\.grpc\.v1\.cri\.$/],
])('for the short name in %s', ([line, remedy]) => {
  expect(remedyOf('containerd-cannot-start', withToml(line))).toMatch(remedy);
});

test('a plan that turns the CRI on does not warn of its own edit', () => {
  const node = withToml('disabled_plugins = ["cri"]');
  expect(converge(node, { cgroup: { driver: 'systemd' } }).findings).toEqual([]);
});

test("that plan does warn of another plugin that somebody's edit disables", () => {
  const names = JSON.stringify(['io.containerd.grpc.v1.cri', 'io.containerd.nri.v1.nri']);
  const node = edited(withToml(), { [CONTAINERD_CONFIG]: lines('version = 2', `disabled_plugins = ${names}`) });
  const { findings } = converge(node, { cgroup: { driver: 'systemd' } });
  expect(findings.map(({ id }) => id)).toContain('pending-edit-loaded');
});

test('where the declared value is the fault, the remedy has the lines to declare in its place', () => {
  const node = SICK_NODES['the kubelet keeps another sandbox image'].node();
  const declared = { kubelet: { flags: { 'pod-infra-container-image': 'site/pause:2' } } };
  expect(diagnose(node, declared, 'doctor')[0].inventory).toEqual({
    kubelet: { flags: { 'pod-infra-container-image': 'site/pause:1' } },
  });
});

test('nobody is told to keep a value that has drifted from the inventory', () => {
  const files = { '/etc/sysctl.d/a.conf': 'vm.swappiness=1\n', '/proc/sys/vm/swappiness': '60\n' };
  const node = bootNode({ files });
  const changed = edited(node, { '/proc/sys/vm/swappiness': '60\n' });
  expect(remedyOf('sysctl-changes-at-boot', changed)).toMatch(/^To keep the current value/);
  const declared = { kernel: { sysctl: { 'vm.swappiness': '1' } } };
  expect(remedyOf('sysctl-changes-at-boot', changed, declared)).toMatch(/^Run `provision apply`/);
});

test('nobody is told to declare what is declared', () => {
  const node = bootNode({ files: { ...configured('maxPods: 60'), ...extraArgs('--max-pods=30') } });
  expect(remedyOf('flag-beats-config', node, config({ maxPods: 60 }))).toMatch(/^Run `provision apply`/);
  const swapping = SICK_NODES['swap from fstab'].node();
  expect(remedyOf('swap-is-on', swapping, { swap: false })).toMatch(/has these lines already\.$/);
});

test.for([
  { startedAtUptime: 0.5, remedy: /^If that edit was the fix, run `systemctl restart containerd`/ },
  { startedAtUptime: 1000, remedy: /^Correct it/ },
])("a daemon's words about a file count only until it is edited: %o", ({ startedAtUptime, remedy }) => {
  const node = edited(bootNode(), { '/etc/containerd/a.json': '{}' });
  const down = withLive(node, {
    system: { containerd: { ...node.system.containerd, pid: 0, activeState: 'failed', startedAtUptime } },
    containerd: { cri: undefined, complaint: 'failed to parse /etc/containerd/a.json' },
  });
  expect(remedyOf('failure-names-file', down)).toMatch(remedy);
});
