import { expect, test } from 'vitest';
import { lines } from '../support/files.ts';
import { debian, GRUB_DROP_INS, rhel8 } from '../support/loaders.ts';
import { converge, ids, refusal } from '../support/plans.ts';

const UNIFIED = 'systemd.unified_cgroup_hierarchy';
const FORCE = 'SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1';
const REBOOT = { reboot: true };
const [V1, V2] = [{ cgroup: { version: 1 } }, { cgroup: { version: 2 } }] as const;
const V1_TOLERATED = { ...V1, kubelet: { config: { failCgroupV1: false } } };

const runc = (version: string) => ({ 'runc --version': lines(`runc version ${version}`, 'spec: 1.0.2') });
const NO_V1 = { [`${GRUB_DROP_INS}/a.cfg`]: lines('GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX cgroup_no_v1=all"') };

test.for([
  { name: 'kubelet 1.17 to v1', spec: V1, kubelet: '1.17.17', words: [`${UNIFIED}=0`] },
  { name: 'kubelet 1.35 to v1, if told to bear it', spec: V1_TOLERATED, kubelet: '1.35.0', words: [`${UNIFIED}=0`] },
  { name: 'systemd 256 to v1', spec: V1, systemd: 256, words: [`${UNIFIED}=0`, FORCE] },
  { name: 'systemd 257 to v1', spec: V1, systemd: 257, words: [`${UNIFIED}=0`, FORCE] },
  {
    name: 'RHEL 8 to v2',
    spec: V2,
    boot: rhel8,
    kubelet: '1.19.0',
    programs: runc('1.0.0-rc93'),
    words: [`${UNIFIED}=1`],
  },
  {
    name: 'to v1, with cgroup_no_v1 removed',
    spec: { ...V1, kernel: { cmdlineRemove: ['cgroup_no_v1'] } },
    files: NO_V1,
    words: [`${UNIFIED}=0`],
  },
])('$name', ({ name, spec, boot = debian, words, ...options }) => {
  const { after } = converge(boot(options), spec, REBOOT);
  expect(after.files.read('/proc/cmdline').match(/\S*cgroup\S*/gi)).toEqual(words);
  expect(after).toMatchObject({ system: { cgroupVersion: spec.cgroup.version }, kubelet: { healthy: true } });
});

test.for([
  { says: 'kubelet 1.18.20 is older than 1.19', way: 'cgroup.version: 1', spec: V2, boot: rhel8, kubelet: '1.18.20' },
  { says: 'kubelet 1.17.17 is older than 1.19', way: 'cgroup.version: 1', spec: V2, kubelet: '1.17.17' },
  {
    says: 'kernel 4.14',
    way: 'Upgrade',
    spec: V2,
    boot: rhel8,
    files: { '/proc/sys/kernel/osrelease': '4.14.355-275\n' },
  },
  { says: 'runc 1.0.0~rc92', way: 'Upgrade', spec: V2, boot: rhel8, programs: runc('1.0.0~rc92+dfsg1') },
  { says: 'failCgroupV1 true', way: 'kubelet.config.failCgroupV1: false', spec: V1, kubelet: '1.35.0' },
  { says: 'systemd 258 has no cgroup v1', way: 'cgroup.version: 2', spec: V1, systemd: 258 },
  { says: 'cgroup_no_v1', way: 'kernel.cmdlineRemove: [cgroup_no_v1]', spec: V1, files: NO_V1 },
  { says: 'no v1 memory controller', way: 'Stay', spec: V1, files: { '/proc/cgroups': 'cpuset\t0\ncpu\t0\n' } },
])('refused: $says', ({ says, way, spec, boot = debian, ...options }) => {
  expect(refusal(boot(options), spec)).toMatchObject([
    { id: 'cgroup-version-unsupported', message: expect.stringContaining(says), remedy: expect.stringContaining(way) },
  ]);
});

test('only a move to v2 warns about old JVMs', () => {
  expect(ids(converge(rhel8(), V2, REBOOT))).toEqual(['cgroup-v2-old-jvms']);
  expect(converge(debian(), V2, REBOOT)).toMatchObject({
    findings: [],
    actions: expect.not.arrayContaining(['reboot']),
  });
});

test('on systemd 257 the way back to v2 takes both words off', () => {
  const { after } = converge(converge(debian({ systemd: 257 }), V1, REBOOT).after, V2, REBOOT);
  expect(after.files.read('/proc/cmdline')).not.toMatch(/cgroup/i);
});

test('a withdrawal that would put an old kubelet on v2 is refused', () => {
  const { after } = converge(debian({ kubelet: '1.17.17' }), V1, REBOOT);
  expect(refusal(after, {})).toMatchObject([{ id: 'cgroup-version-unsupported' }]);
});
