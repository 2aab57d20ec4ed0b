// What doctor makes of a kubelet's log, where a workload has had a hand in the words or the format is another.
import { expect, test } from 'vitest';
import { diagnose } from '../../src/checks/diagnose.ts';
import { clusterAnswers } from '../support/cluster.ts';
import { lines } from '../support/files.ts';
import { CONTAINERD_CONFIG, CRI, extraArgs, handler } from '../support/kubeadm.ts';
import { bootNode, withLive } from '../support/node.ts';

const quoted = JSON.stringify;
const klog = (text) => `E0101 00:00:00.0 7 a.go:1] ${text}`;
const sync = (step, kind, why) =>
  klog(
    `"Error syncing pod, skipping" err=${quoted(`failed to "${step}" for "main" with ${kind}: ${quoted(why)}`)} pod="default/web"`,
  );
const inContainer = (why) =>
  sync('StartContainer', 'RunContainerError', `OCI runtime create failed: error during container init: ${why}`);
const NO_SANDBOX = { sandbox: false };
const SNAPSHOT = '/var/lib/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots/812/fs';

function findingsFor(line, pod = {}, { files: more, ...options } = {}) {
  const files = { '/etc/passwd': 'root\n', '/etc/hosts': '127.0.0.1 localhost\n', ...more };
  const log = [460, 480, 500].map((uptime) => `[ ${uptime}.0] kubelet[7]: ${line}`).join('\n');
  const programs = {
    ...clusterAnswers({ pods: [{ name: 'web', ...pod }] }),
    [`^recent_trouble .*=${bootNode({ files, ...options }).system.kubelet.invocation}$`]: log,
    '^ss ': 'users:(("sshd",pid=77,fd=3))',
  };
  const node = bootNode({ files, programs, ...options });
  return diagnose(withLive(node, { system: { uptime: 501, now: 1e10 } }), {}, 'doctor');
}

// biome-ignore format: a table
test.for([
  ['an image with the name of a database', sync('StartContainer', 'ErrImagePull', 'failed to pull "example.net/bbolt:2": not found'), ''],
  ['the usage of a snapshot that has just gone', klog(`failed to collect filesystem stats: stat ${SNAPSHOT}: no such file or directory`), ''],
  ['a whole container', klog('container &Container{Env:[]EnvVar{EnvVar{Name:DB,Value:s3cret,},},} start failed in pod web: ErrImagePull'), ''],
  ['a path inside a container', inContainer('error mounting "/a" to rootfs at "/etc/passwd": not a directory'), 'daemon-keeps-failing'],
  ['a port in a path', inContainer('mkdir /x:22: bind: address already in use'), 'daemon-keeps-failing'],
  ['an interface in a path', inContainer('mkdir /cni0 already has an IP address different from 10.0.0.1/24'), 'daemon-keeps-failing'],
  ['a Job that has got over it and ended', sync('CreatePodSandbox', 'CreatePodSandboxError', 'no address'), '', { ...NO_SANDBOX, status: { phase: 'Succeeded' } }],
  ['a claim that is read-only', klog('Error: MountVolume.SetUp failed for volume "a" pod "web" (UID: "web") : lchown /pods/web/volumes/kubernetes.io~csi/a: read-only file system'), '', NO_SANDBOX],
  ['a kubelet before 1.21', klog('Error syncing pod 7 ("web_default(7)"), skipping: failed to "CreatePodSandbox" for "web" with CreatePodSandboxError: "no"'), 'pod-sandbox-fails', NO_SANDBOX],
  ['a log in JSON', quoted({ ts: 1, msg: 'Error syncing pod, skipping', pod: { name: 'web', namespace: 'default' }, err: 'failed to "CreatePodSandbox" for "web" with CreatePodSandboxError: "no"' }), 'pod-sandbox-fails', NO_SANDBOX],
  ['an entry of 80 kB', sync('CreatePodSandbox', 'CreatePodSandboxError', `mkdir /etc/passwd/a: not a directory ${'output '.repeat(12_000)}`), 'failure-names-file pod-sandbox-fails', NO_SANDBOX],
])('%s', ([, line, ids, pod]) => {
  expect(findingsFor(line, pod).map(({ id }) => id).join(' ')).toBe(ids);
});

const SHORT_PERIOD = {
  files: extraArgs('--cpu-cfs-quota-period=100us --feature-gates=CustomCPUCFSQuotaPeriod=true'),
  kubelet: '1.25.3',
};
const CGROUPFS_KUBELET = {
  files: { ...extraArgs('--cgroup-driver=cgroupfs'), [CONTAINERD_CONFIG]: lines('version = 2', handler(CRI[2], true)) },
};
const refusedBy = (file) => `failed to write "1000 100": write /sys/fs/cgroup/kubepods.slice/${file}: invalid argument`;
const WRONG_PATH = 'runc create failed: expected cgroupsPath to be of format "slice:prefix:name" for systemd cgroups';

// biome-ignore format: a table
test.for([
  ['a period that cgroup v2 refuses', inContainer(refusedBy('cpu.max')), SHORT_PERIOD, 'daemon-keeps-failing', 'pods-cannot-start'],
  ['a period that cgroup v1 refuses', inContainer(refusedBy('cpu.cfs_period_us')), SHORT_PERIOD, 'daemon-keeps-failing', 'pods-cannot-start'],
  ['another fault beside a bad period', inContainer(refusedBy('pids.max')), SHORT_PERIOD, 'daemon-keeps-failing', undefined],
  ['drivers that differ', sync('CreatePodSandbox', 'CreatePodSandboxError', WRONG_PATH), CGROUPFS_KUBELET, 'pod-sandbox-fails', expect.any(String), NO_SANDBOX],
])('a failure is the symptom of a known fault only if its words are: %s', ([, line, node, id, cause, pod]) => {
  const found = findingsFor(line, pod, node).filter((finding) => finding.id === id);
  expect(found.map(({ causedBy }) => causedBy)).toEqual([cause]);
});

test("a container's variables are hidden wherever the kubelet quotes them", () => {
  const line = klog(
    '"Sync failed" err="container &Container{Env:[]EnvVar{EnvVar{Name:DB,Value:s3cret,},},} start failed: no"',
  );
  const [{ said }] = findingsFor(line);
  expect(said).toBe('"Sync failed" err="container &Container{(hidden)} start failed: no"');
});
