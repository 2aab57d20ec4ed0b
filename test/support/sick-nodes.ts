// For each check, nodes that have its fault. Their inputs differ from those of the scenarios on purpose.

import { X509Certificate } from 'node:crypto';
import { byDistribution } from '../../src/facts/absences.ts';
import { KUBELET_SYSCTLS, sysctlPath } from '../../src/formats/sysctl.ts';
import { DISTRIBUTIONS } from '../../src/kubernetes/distributions.ts';
import { withBothOrNeither } from '../../src/run/read-node.ts';
import { API_SERVER_DOWN, CLIENT_CERTIFICATE, clusterAnswers, MACHINE, MANIFESTS, manifest, reply } from './cluster.ts';
import { lines, under } from './files.ts';
import {
  BEFORE_JOIN,
  CONTAINERD_CONFIG,
  CONTAINERD_DROP_INS,
  CRI,
  delay,
  EXTRA_ARGS,
  extraArgs,
  handler,
  IMPORTS,
  KUBELET_CONFIG,
  KUBELET_DROP_INS,
  kubeletYaml,
  LOGIND_DROP_INS,
  UNIT_DROP_INS,
  VENDOR_DELAY,
} from './kubeadm.ts';
import { debian, GRUB_DEFAULTS, GRUB_DROP_INS, piBookworm } from './loaders.ts';
import { bootNode, edited, type Node, rebooted, withLive } from './node.ts';
import { answering } from './programs.ts';

export interface SickNode {
  node(): Node;
  /** The findings in order: `!` marks an error, `>` a symptom, and `+` one that comes with lines for the inventory. */
  found: string;
  /** The source of the first. */
  at?: string;
  upgrade?: number;
  /** The cause has no such lines, and until it is fixed by hand, those of its symptom are refused. */
  needsHands?: true;
}

export const configured = (...body) => ({ [KUBELET_CONFIG]: kubeletYaml('cgroupDriver: systemd', ...body) });
export const withDropIns = (files) => ({
  ...extraArgs(`--config-dir=${KUBELET_DROP_INS}`),
  ...under(KUBELET_DROP_INS, files),
});
export const V1_CGROUPS = Object.fromEntries(
  ['cpu', 'cpuacct', 'cpuset', 'memory', 'pids'].flatMap((name) => [
    [`/sys/fs/cgroup/${name}/cgroup.procs`, ''],
    [`/sys/fs/cgroup/${name}/kubepods.slice`, { directory: true }],
  ]),
);

export function withKubeletUnit(state, programs = {}) {
  const node = bootNode({ programs });
  return withLive(node, { system: { kubelet: { ...node.system.kubelet, ...state } } });
}

const booted =
  (files, options = {}) =>
  () =>
    bootNode({ files, ...options });
const later =
  (files, options = {}) =>
  () =>
    edited(bootNode(options), files);
const live =
  (state, options = {}) =>
  () =>
    withLive(bootNode(options), state);
const GRACEFUL = { ...configured('shutdownGracePeriod: 2m'), [`${LOGIND_DROP_INS}/99-kubelet.conf`]: delay(120) };
const SWAP = lines('Filename Type Size Used Priority', '/dev/sdb2 partition 1024 0 -2');
const FSTAB = { '/etc/fstab': lines('/dev/sda1 / ext4 defaults 0 1', '/dev/sdb2 none swap sw 0 0') };
const SLICE = 'kubepods-besteffort-pod7.slice';
const NESTED = {
  ...V1_CGROUPS,
  '/run/systemd/container': 'docker\n',
  '/sys/fs/cgroup/rdma/cgroup.procs': '',
  '/proc/1/cgroup': lines('9:rdma:/', '4:memory:/docker/5e/init.scope', '3:cpu,cpuacct:/docker/5e/init.scope'),
};
const EXECUTABLE = { content: '', mode: 0o755 };
const network = (file, type) => ({ [`/etc/cni/net.d/${file}`]: lines('{"plugins": [', `{"type": "${type}"}]}`) });
const plugins = (folder, ...names) =>
  Object.fromEntries(['loopback', ...names].map((name) => [`${folder}/${name}`, EXECUTABLE]));
const toml = (...more) => ({ [CONTAINERD_CONFIG]: lines('version = 2', handler(CRI[2], true), ...more) });
const inUnit = (daemon, line) => ({ [`/etc/systemd/system/${daemon}.service.d/site.conf`]: lines('[Service]', line) });
const noSandbox = (why) =>
  `"Error syncing pod, skipping" err="failed to \\"CreatePodSandbox\\" for \\"web_shop(7)\\" with CreatePodSandboxError: \\"${why}\\"" pod="default/web" podUID="7"`;
const SHOP = clusterAnswers({ pods: [{ name: 'web', sandbox: false }] });
const SERVICES = reply({
  items: [{ metadata: { name: 'kube-dns' }, spec: { clusterIP: '172.20.0.10', clusterIPs: ['172.20.0.10'] } }],
});
/** The kubelet has logged that three times, the last just now. */
const logging =
  (text, files = {}, programs = {}) =>
  () => {
    const log = [80, 90, 100]
      .map((uptime) => `[ ${uptime}.0] kubelet[7]: E0101 00:00:00.0 7 a.go:1] ${text}`)
      .join('\n');
    const { invocation } = bootNode({ files }).system.kubelet;
    return withLive(bootNode({ files, programs: { [`^recent_trouble .*=${invocation}$`]: log, ...programs } }), {
      system: { uptime: 101 },
    });
  };
/** The kubelet has ended with those words. */
const exited =
  (complaint, files = {}, programs = {}) =>
  () => {
    const node = bootNode({ files, programs });
    return withLive(node, {
      system: { kubelet: { ...node.system.kubelet, pid: 0, activeState: 'activating' } },
      kubelet: { process: undefined, healthy: false, complaint },
    });
  };
const ofK3s = (state) => () => {
  const node = bootNode({
    programs: { 'systemctl show .* k3s.service': lines('Id=k3s.service', 'LoadState=loaded', `ActiveState=${state}`) },
  });
  return withBothOrNeither({ ...node, absent: byDistribution(DISTRIBUTIONS[0], ['k3s.service']) });
};
const grubLine = (words) => lines(`GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX ${words}"`);
const V1_KERNEL = { '/proc/cgroups': lines('cpu 1', 'cpuset 2', 'memory 3') };
const onV1 = (options) => () =>
  rebooted(
    debian({
      ...options,
      cgroupVersion: 1,
      files: { ...V1_CGROUPS, [`${GRUB_DROP_INS}/site.cfg`]: grubLine('systemd.unified_cgroup_hierarchy=0') },
    }),
  );
const AS_KUBELET_LEAVES_THEM = Object.fromEntries(
  Object.entries(KUBELET_SYSCTLS).map(([key, value]) => [sysctlPath(key), `${value}\n`]),
);
const regenerated = (words) => () => debian({ files: { [`${GRUB_DROP_INS}/site.cfg`]: grubLine(words) } });

// biome-ignore format: a table reads best with one row a case
export const SICK_NODES: Record<string, SickNode> = {
  'a vendor file cuts the delay': { node: booted({ ...GRACEFUL, [VENDOR_DELAY]: delay(30) }),
    found: '!logind-delay-shadowed+', at: `${VENDOR_DELAY}:2` },
  'the same, not yet live': { node: later({ '/run/systemd/logind.conf.d/vendor.conf': delay('1min') }, { files: GRACEFUL }),
    found: '!logind-delay-shadowed+ daemon-older-than-files', at: '/run/systemd/logind.conf.d/vendor.conf:2' },
  'the same, before the kubelet has tried': { node: later(configured('clusterDNS: [10.96.0.10]', 'shutdownGracePeriod: 2m'), { files: { [VENDOR_DELAY]: delay(30) } }),
    found: '!logind-delay-shadowed+ daemon-older-than-files', at: `${VENDOR_DELAY}:2` },
  'a short delay that the kubelet will override': { node: later({ [`${LOGIND_DROP_INS}/50-a.conf`]: delay(30) }, { files: { ...configured('shutdownGracePeriod: 2m'), '/etc/systemd/logind.conf': delay(120) } }),
    found: 'daemon-older-than-files', at: `${LOGIND_DROP_INS}/50-a.conf:2` },
  'the lock is lost': { node: live({ logind: { lockHolders: [] } }, { files: GRACEFUL }),
    found: '!kubelet-holds-no-lock+' },
  'a bad header in logind': { node: booted({ ...GRACEFUL, [`${LOGIND_DROP_INS}/10-a.conf`]: lines('[Login] # ours') }),
    found: '!logind-config-broken >!kubelet-holds-no-lock+', at: `${LOGIND_DROP_INS}/10-a.conf:1`, needsHands: true },
  'logind hangs, with no graceful shutdown': { node: live({ logind: { seconds: undefined } }),
    found: 'logind-not-answering' },

  'an old kubelet on v2': { node: () => debian({ files: { ...configured(), ...V1_CGROUPS, ...V1_KERNEL }, kubelet: '1.18.8' }),
    found: '!kubelet-rejects-cgroups+ >!kubelet-unhealthy' },
  'a new kubelet on v1': { node: onV1({ kubelet: '1.35.0' }),
    found: '!kubelet-rejects-cgroups+ >!kubelet-unhealthy' },
  'a period below the floor, by a flag': { node: booted(extraArgs('--cpu-cfs-quota-period=500us --feature-gates=CustomCPUCFSQuotaPeriod=true'), { kubelet: '1.25.3' }),
    found: '!pods-cannot-start+', at: `${EXTRA_ARGS}:2` },
  'an empty drop-in': { node: later(withDropIns({ 'off.conf': '' })),
    found: '!kubelet-cannot-start', at: `${KUBELET_DROP_INS}/off.conf` },
  'a policy against its checkpoint': { node: booted({ '/var/lib/kubelet/cpu_manager_state': '{"policyName":"static"}' }),
    found: '!kubelet-checkpoint-stale+ >!kubelet-unhealthy' },
  'a gate that only the kubelet can judge': { node: later(configured('featureGates:', '  Typo: true'), { programs: { '^dry_run': 'E1 failed to set feature gates: unrecognized feature gate: Typo' } }),
    found: '!kubelet-rejects-config daemon-older-than-files', at: `${KUBELET_CONFIG}:5` },
  'an ExecStart= with no config': { node: booted({ [`${UNIT_DROP_INS}/20-own.conf`]: lines('[Service]', 'ExecStart=', 'ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS --cgroup-driver=systemd') }),
    found: '!kubelet-flags-lost >!kubelet-config-unread >kubelet-open-to-anonymous+ >kubelet-open-to-anonymous+', at: `${UNIT_DROP_INS}/20-own.conf:3` },
  'a lost flag that is not why the kubeconfig is unread': { node: booted({ [`${UNIT_DROP_INS}/30-v.conf`]: lines('[Service]', 'Environment="KUBELET_EXTRA_ARGS=--v=4" KUBELET_KUBECONFIG_ARGS=') }),
    found: '!kubelet-config-unread kubelet-flags-lost+' },
  'an environment file wins': { node: booted({ [`${UNIT_DROP_INS}/30-v.conf`]: lines('[Service]', 'Environment="KUBELET_EXTRA_ARGS=--v 4"') }),
    found: 'kubelet-flags-lost+', at: `${EXTRA_ARGS}:1` },
  'a flag beats a drop-in': { node: booted({ ...withDropIns({ 'a.conf': kubeletYaml('podPidsLimit: 409600') }), ...extraArgs(`--config-dir=${KUBELET_DROP_INS} --pod-max-pids 2000`) }),
    found: 'flag-beats-config+', at: `${EXTRA_ARGS}:2` },
  'a drop-in named .yml': { node: booted(withDropIns({ 'a.yml': kubeletYaml('maxPods: 9') })),
    found: 'kubelet-drop-in-ignored', at: `${KUBELET_DROP_INS}/a.yml` },
  'drop-ins with no --config-dir': { node: booted({ [`${KUBELET_DROP_INS}/a.conf`]: kubeletYaml('maxPods: 9') }),
    found: 'kubelet-drop-in-ignored', at: `${KUBELET_DROP_INS}/a.conf` },
  '9- sorts after 10-': { node: booted(withDropIns({ '9-a.conf': kubeletYaml('maxPods: 9'), '10-b.conf': kubeletYaml('maxPods: 10', 'podsPerCore: 2') })),
    found: 'kubelet-drop-in-shadowed+', at: `${KUBELET_DROP_INS}/9-a.conf:3` },
  'a misspelt key': { node: booted(configured('authentication:', '  anonymus: {enabled: false}')),
    found: 'kubelet-key-unknown', at: `${KUBELET_CONFIG}:5` },
  'one eviction threshold': { node: booted(configured('evictionHard: {nodefs.available: 7%}')),
    found: 'eviction-defaults-dropped+', at: `${KUBELET_CONFIG}:4` },
  'anonymous access': { node: booted(configured('authentication: {anonymous: {enabled: true}}', 'authorization: {mode: AlwaysAllow}')),
    found: 'kubelet-open-to-anonymous+', at: `${KUBELET_CONFIG}:4` },
  'an edit that waits for a restart': { node: later(configured('maxPods: 30', 'clusterDNS: [10.96.0.10]')),
    found: 'daemon-older-than-files' },
  'a unit that waits for a reload': { node: () => withKubeletUnit({ needsReload: true }),
    found: 'daemon-older-than-files' },
  'a unit drop-in with no suffix': { node: booted({ [`${UNIT_DROP_INS}/limits`]: lines('[Service]', 'LimitNOFILE=9') }),
    found: 'drop-in-ignored', at: `${UNIT_DROP_INS}/limits` },
  'a kubelet that is not enabled': { node: () => withKubeletUnit({ unwanted: true }),
    found: '!daemon-not-enabled' },

  'bad TOML': { node: booted({ [CONTAINERD_CONFIG]: lines('version = 2', 'root = /data') }),
    found: '!containerd-cannot-start >!cri-not-answering >!kubelet-unhealthy', at: `${CONTAINERD_CONFIG}:2` },
  'the CRI is disabled by a name that its version does not take': { node: booted({ [CONTAINERD_CONFIG]: lines('version = 2', 'disabled_plugins = ["cri"]') }),
    found: '!containerd-cannot-start+ >!cri-cannot-start+ >!cri-not-answering >!kubelet-unhealthy', at: `${CONTAINERD_CONFIG}:2` },
  'the CRI is disabled by its full name': { node: booted({ [CONTAINERD_CONFIG]: lines('version = 2', 'disabled_plugins = ["io.containerd.grpc.v1.cri"]') }),
    found: '!cri-cannot-start+ >!cri-not-answering >!kubelet-unhealthy', at: `${CONTAINERD_CONFIG}:2` },
  'an import replaces the table': { node: booted({ [CONTAINERD_CONFIG]: lines('version = 2', IMPORTS, handler(CRI[2], true)), [`${CONTAINERD_DROP_INS}/gpu.toml`]: lines('version = 2', `[${CRI[2]}]`, 'enable_cdi = true') }),
    found: '!containerd-table-replaced >!cgroup-driver-mismatch+ >!container-in-wrong-cgroup+', at: `${CONTAINERD_DROP_INS}/gpu.toml:2` },
  'a version 3 table in a version 2 file': { node: booted({ [CONTAINERD_CONFIG]: lines('version = 2', handler(CRI[3], true)) }),
    found: '!containerd-table-ignored >!cgroup-driver-mismatch+ >!container-in-wrong-cgroup+', at: `${CONTAINERD_CONFIG}:2` },
  'a version 2 table in a version 3 file': { node: booted({ [CONTAINERD_CONFIG]: lines('version = 3', handler(CRI[2], true)) }, { containerd: '2.1.0' }),
    found: 'containerd-table-ignored', at: `${CONTAINERD_CONFIG}:2` },
  'SystemdCgroup is misspelt': { node: booted({ [CONTAINERD_CONFIG]: lines('version = 2', handler(CRI[2], true).replace('SystemdCgroup', 'SystemdCgroups')) }),
    found: '!containerd-option-ignored >!cgroup-driver-mismatch+ >!container-in-wrong-cgroup+', at: `${CONTAINERD_CONFIG}:5` },
  'the drivers differ on disk only': { node: later({ [CONTAINERD_CONFIG]: lines('version = 2', handler(CRI[2], false)) }),
    found: '!cgroup-driver-mismatch+ daemon-older-than-files', at: `${CONTAINERD_CONFIG}:5` },
  'the GPU handler lacks SystemdCgroup': { node: booted({ [CONTAINERD_CONFIG]: lines('version = 2', handler(CRI[2], true), `[${CRI[2]}.containerd.runtimes.nvidia]`, 'runtime_type = "io.containerd.runc.v2"') }),
    found: '!handler-driver-mismatch+' },
  'a sandbox from before the driver changed': { node: live({ containerd: { containers: ['systemd', 'mixed'] } }),
    found: '!container-in-wrong-cgroup+' },
  'no CNI on a joined node': { node: () => { const node = bootNode(); return withLive(node, { containerd: { cri: { ...node.containerd.cri, networkFault: 'cni plugin not initialized' } } }); },
    found: '!pod-network-not-ready', at: '/etc/cni/net.d' },

  "the clients' authority is gone": { node: booted(configured('authentication: {x509: {clientCAFile: /etc/site/ca.crt}}')),
    found: '!setting-names-nothing', at: `${KUBELET_CONFIG}:4` },
  'a reserved cgroup that nobody makes': { node: booted(configured('kubeReservedCgroup: /site', 'enforceNodeAllocatable: [pods, kube-reserved]')),
    found: '!setting-names-nothing', at: `${KUBELET_CONFIG}:4` },
  "a handler's base spec is gone": { node: booted(toml(`[${CRI[2]}.containerd.runtimes.gvisor]`, 'runtime_type = "io.containerd.runsc.v1"', 'base_runtime_spec = "/etc/spec.json"')),
    found: '!setting-names-nothing runtime-program-missing', at: `${CONTAINERD_CONFIG}:8` },
  'the client certificate has run out': { node: () => withLive(bootNode({ programs: { client_certificate: CLIENT_CERTIFICATE } }), { system: { now: 1e11 } }),
    found: '!certificate-not-valid' },
  'the plugins are in another folder': { node: booted({ ...network('10-a.conflist', 'ptp'), ...plugins('/usr/lib/cni', 'ptp') }),
    found: '!cni-plugin-missing+' },
  'a former network sorts first': { node: booted({ ...network('05-old.conflist', 'weave'), ...network('10-a.conflist', 'ptp'), ...plugins('/opt/cni/bin', 'ptp', 'weave') }),
    found: 'cni-config-unread', at: '/etc/cni/net.d/05-old.conflist' },
  'a pattern sets the filter on each new interface': { node: booted({ ...network('05-a.conflist', 'cilium-cni'), ...plugins('/opt/cni/bin', 'cilium-cni'), '/usr/lib/sysctl.d/50-default.conf': 'net.ipv4.conf.*.rp_filter = 2\n', '/proc/sys/net/ipv4/conf/lxc7/rp_filter': '2\n' }),
    found: 'cni-sysctl-conflict+', at: '/usr/lib/sysctl.d/50-default.conf:1' },
  'the kubelet keeps another sandbox image': { node: booted({ ...toml(`[${CRI[2]}]`, 'sandbox_image = "site/pause:1"'), ...extraArgs('--pod-infra-container-image=site/pause:2') }, { containerd: '1.6.20' }),
    found: 'sandbox-image-at-risk+' },
  'a backup among the manifests': { node: booted({ ...configured(`staticPodPath: ${MANIFESTS}`), [`${MANIFESTS}/a.yaml`]: manifest('a'), [`${MANIFESTS}/a.yaml.bak`]: manifest('a') }),
    found: 'static-pod-unread', at: `${MANIFESTS}/a.yaml.bak` },
  'the old table of the default runtime': { node: booted(toml(`[${CRI[2]}.containerd.default_runtime]`, 'runtime_type = "io.containerd.runc.v2"')),
    found: 'containerd-legacy-runtime', at: `${CONTAINERD_CONFIG}:6` },
  "systemd-resolved's stub": { node: booted({ '/etc/resolv.conf': lines('# stub', 'nameserver 127.0.0.53'), '/run/systemd/resolve/resolv.conf': 'nameserver 192.0.2.1\n' }),
    found: 'pods-inherit-loopback-resolver+', at: '/etc/resolv.conf:2' },
  'four name servers': { node: booted({ '/etc/resolv.conf': lines(...[1, 2, 3, 4].map((n) => `nameserver 192.0.2.${n}`)) }),
    found: 'pods-lose-name-servers', at: '/etc/resolv.conf:4' },
  'a credential provider with no program': { node: booted({ ...extraArgs('--image-credential-provider-config=/etc/p.yaml --image-credential-provider-bin-dir=/opt/p'), '/etc/p.yaml': lines('providers:', '- name: ecr'), '/opt/p/ecr-amd64': EXECUTABLE }),
    found: '!setting-names-nothing' },
  'few open files': { node: booted(inUnit('containerd', 'LimitNOFILE=1024:4096')),
    found: 'pods-inherit-low-limit+', at: '/etc/systemd/system/containerd.service.d/site.conf:2' },
  'a proxy for the kubelet alone': { node: booted(inUnit('kubelet', 'Environment=HTTPS_PROXY=http://proxy:3128')),
    found: 'proxy-settings-disagree', at: '/etc/systemd/system/kubelet.service.d/site.conf:2' },
  'sandboxes fail over a path that a setting holds': { node: logging(noSandbox('mkdir /data/logs/shop_web: read-only file system'), configured('podLogsDir: /data/logs'), SHOP),
    found: '!failure-names-setting >!pod-sandbox-fails', at: `${KUBELET_CONFIG}:4` },
  'sandboxes fail for no known reason': { node: logging(noSandbox('it is Tuesday'), {}, SHOP),
    found: '!pod-sandbox-fails' },
  'the kubelet repeats something unknown': { node: logging('"Image garbage collection failed" err="it is Tuesday"'),
    found: 'daemon-keeps-failing' },
  'the journal does not answer': { node: () => ({ ...bootNode(), questions: answering({ ...clusterAnswers(), ImageStatus: 'sha256:0' }) }),
    found: 'log-not-checked' },
  'volumes on a noexec partition': { node: booted({ '/etc/fstab': '/dev/sdb1 /var ext4 noexec 0 0\n' }, { programs: { 'findmnt .* /var/lib/': '/var rw,noexec' } }),
    found: 'mount-option-harms-pods', at: '/etc/fstab:1' },
  "containerd's restart would end the shims": { node: booted(inUnit('containerd', 'KillMode=mixed')),
    found: 'unit-harms-pods+', at: '/etc/systemd/system/containerd.service.d/site.conf:2' },
  'a command before the kubelet fails': { node: () => { const node = bootNode({ files: inUnit('kubelet', 'ExecStartPre=/bin/site'), programs: { 'property=ConditionResult': 'ExecStartPre={ path=/bin/site ; ignore_errors=no ; code=exited ; status=1 }' } }); return withLive(node, { system: { kubelet: { ...node.system.kubelet, pid: 0, activeState: 'activating' } }, kubelet: { process: undefined, healthy: false } }); },
    found: '!unit-keeps-daemon-down >!kubelet-unhealthy', at: '/etc/systemd/system/kubelet.service.d/site.conf:2' },
  "a service has the kubelet's port": { node: exited('listen tcp 0.0.0.0:10250: bind: address already in use', { '/etc/systemd/system/agent.service': lines('[Service]', 'ExecStart=/opt/agent') }, { '^ss ': 'users:(("agent",pid=77,fd=3))', '/proc/77/comm': 'agent', '/proc/77/cgroup': '0::/system.slice/agent.service' }),
    found: '!held-by-other-process >!kubelet-unhealthy', at: '/etc/systemd/system/agent.service:2' },
  'no inodes left': { node: booted({ '/etc/fstab': '/dev/sdb1 /var ext4 defaults 0 0\n' }, { programs: { 'stat --file-system .* /var/log/pods': '4096 9000000 8000000 500 0', 'findmnt .* /var/log': '/var rw' } }),
    found: '!file-system-full', at: '/etc/fstab:1' },
  'a checkpoint that a crash has emptied': { node: later({ '/var/lib/kubelet/allocated_pods_state': '' }),
    found: '!daemon-state-damaged', at: '/var/lib/kubelet/allocated_pods_state' },
  'a reservation beyond the machine': { node: later(configured('kubeReserved:', '  memory: 9Ti'), { files: { '/proc/meminfo': 'MemTotal: 8000000 kB\n' } }),
    found: '!too-little-left-for-pods daemon-older-than-files', at: `${KUBELET_CONFIG}:5` },
  'leases that outlive their pods': { node: logging(noSandbox('no IP addresses available in range set'), { '/etc/cni/net.d/10-a.conf': '{"name": "a", "type": "ptp"}', ...plugins('/opt/cni/bin', 'ptp'), '/var/lib/cni/networks/a/10.0.0.2': 'gone\r\neth0' }, SHOP),
    found: '!pod-addresses-used-up >!pod-sandbox-fails', at: '/var/lib/cni/networks/a' },
  'localhost is another machine': { node: booted({ '/etc/hosts': lines('127.0.0.1 node1', '192.0.2.4 localhost') }),
    found: 'localhost-not-loopback', at: '/etc/hosts:2' },
  'the loopback interface is down': { node: exited('bind: cannot assign requested address', {}, { local_addresses: '192.0.2.10' }),
    found: '!localhost-not-loopback >!kubelet-unhealthy' },
  "a name server from another cluster's range": { node: booted(configured('clusterDNS: [10.96.0.10]'), { programs: { ...clusterAnswers(), 'kube-system/services': SERVICES } }),
    found: 'cluster-dns-not-served+', at: `${KUBELET_CONFIG}:4` },
  'a PATH without mount': { node: exited('exec: "mount": executable file not found in $PATH', { ...inUnit('kubelet', 'Environment=PATH=/opt/bin'), '/usr/bin/mount': EXECUTABLE }),
    found: '!failure-names-program >!kubelet-unhealthy', at: '/etc/systemd/system/kubelet.service.d/site.conf:2' },
  'a file where a folder belongs': { node: exited('mkdir /var/log/containers: not a directory', { '/var/log/containers': 'a' }),
    found: '!failure-names-file >!kubelet-unhealthy', at: '/var/log/containers' },
  'an unknown failure after an edit': { node: () => edited(exited('it is Tuesday', { '/run/containerd/io.containerd.runtime.v2.task/k8s.io/a/config.json': '{}' })(), configured('maxPods: 7')),
    found: '!failure-follows-change >!kubelet-unhealthy', at: KUBELET_CONFIG },
  'pods that have lost their kubelet': { node: booted(BEFORE_JOIN, { programs: clusterAnswers({ pods: [{ name: 'web' }] }) }),
    found: '!kubelet-config-gone' },
  "containerd's socket has moved": { node: later({ ...toml('[grpc]', 'address = "/run/site/c.sock"'), '/run/containerd/containerd.sock': null }),
    found: '!runtime-endpoint-differs daemon-older-than-files', at: `${CONTAINERD_CONFIG}:7` },
  'a registry without TLS': { node: logging(noSandbox('Head "https://registry.example.net/v2/pause": http: server gave HTTP response to HTTPS client'), {}, SHOP),
    found: '!registry-not-trusted >!pod-sandbox-fails', at: CONTAINERD_CONFIG },
  'the network lies in a folder that is not read': { node: booted({ ...toml(`[${CRI[2]}.cni]`, 'conf_dir = "/var/lib/site"'), ...network('10-a.conflist', 'ptp'), ...plugins('/opt/cni/bin', 'ptp') }),
    found: 'cni-config-unread+', at: `${CONTAINERD_CONFIG}:7` },
  'a static pod that the kubelet says nothing of': { node: live({ system: { uptime: 500, now: 1e10 } }, { files: { ...configured(`staticPodPath: ${MANIFESTS}`), [`${MANIFESTS}/a.yaml`]: manifest('a') }, programs: SHOP }),
    found: '!static-pod-not-running', at: `${MANIFESTS}/a.yaml` },
  'a bridge from before the subnet changed': { node: logging(noSandbox('"br0" already has an IP address different from 10.2.0.1/24'), { '/etc/cni/net.d/10-a.conf': '{"type": "bridge", "bridge": "br0",\n"subnet": "10.2.0.0/24"}', ...plugins('/opt/cni/bin', 'bridge') }, SHOP),
    found: '!bridge-address-stale >!pod-sandbox-fails', at: '/etc/cni/net.d/10-a.conf:2' },
  'k3s is down': { node: ofK3s('failed'),
    found: '!node-service-down >node-kubelet-silent pods-not-checked' },
  'few processes for all pods': { node: booted({ '/etc/systemd/system.control/kubepods.slice.d/50-TasksMax.conf': lines('[Slice]', 'TasksMax=512'), '/run/systemd/transient/kubepods.slice': '[Slice]\n' }),
    found: 'pods-inherit-low-limit', at: '/etc/systemd/system.control/kubepods.slice.d/50-TasksMax.conf:2' },
  'few processes for a pod': { node: booted(configured('podPidsLimit: 100')),
    found: 'pods-inherit-low-limit', at: `${KUBELET_CONFIG}:4` },
  'a file turns forwarding off': { node: booted({ '/etc/sysctl.d/zz-cis.conf': 'net.ipv4.conf.all.forwarding = 0\n', '/proc/sys/net/ipv4/ip_forward': '1\n', '/proc/sys/net/ipv4/conf/all/forwarding': '1\n' }),
    found: '!sysctl-changes-at-boot+', at: '/etc/sysctl.d/zz-cis.conf:1' },

  'swap from fstab': { node: booted({ ...FSTAB, '/proc/swaps': SWAP }),
    found: '!swap-is-on+ >!kubelet-unhealthy', at: '/etc/fstab:2' },
  'swap at the next boot': { node: booted(FSTAB),
    found: '!swap-comes-back+', at: '/etc/fstab:2' },
  'protectKernelDefaults with nothing to keep them': { node: booted({ ...configured('protectKernelDefaults: true'), ...AS_KUBELET_LEAVES_THEM }),
    found: '!kernel-defaults-not-kept+ !kernel-defaults-not-kept+' },
  'a sysctl set by hand': { node: booted({ '/etc/sysctl.d/a.conf': lines('vm.swappiness = 60'), '/proc/sys/vm/swappiness': '1\n' }),
    found: 'sysctl-changes-at-boot+', at: '/etc/sysctl.d/a.conf:1' },
  'a sysctl with no module': { node: booted({ '/etc/sysctl.d/a.conf': lines('# ct', 'net.netfilter.nf_conntrack_max = 9') }, { programs: { modprobe: 'insmod /lib/modules/nf_conntrack.ko' } }),
    found: 'sysctl-key-missing+', at: '/etc/sysctl.d/a.conf:2' },
  'no memory controller': { node: () => edited(piBookworm(), { '/sys/fs/cgroup/cgroup.controllers': 'cpuset cpu pids\n', '/proc/cmdline': `cgroup_disable=memory ${piBookworm().files.read('/proc/cmdline')}` }),
    found: '!cgroup-controller-missing+', at: '/proc/cmdline' },

  'a parameter that waits for a boot': { node: regenerated('nosmt'),
    found: 'reboot-pending', at: `${GRUB_DROP_INS}/site.cfg:1` },
  'a parameter that was never generated': { node: () => edited(debian(), { [`${GRUB_DROP_INS}/site.cfg`]: grubLine('nosmt') }),
    found: 'cmdline-not-generated+', at: `${GRUB_DROP_INS}/site.cfg:1` },
  'a parameter that a later file discards': { node: () => debian({ files: { [`${GRUB_DROP_INS}/a.cfg`]: grubLine('nosmt'), [`${GRUB_DROP_INS}/b.cfg`]: lines('GRUB_CMDLINE_LINUX="psi=0 net.ifnames=0"') } }),
    found: 'cmdline-discarded+', at: `${GRUB_DROP_INS}/b.cfg:1` },
  'a boot into a cgroup version that the kubelet refuses': { node: () => debian({ kubelet: '1.35.0', files: { [`${GRUB_DROP_INS}/site.cfg`]: grubLine('systemd.unified_cgroup_hierarchy=0') } }),
    found: '!cgroup-version-unsupported+ reboot-pending', at: `${GRUB_DROP_INS}/site.cfg:1` },
  'settings that do not run': { node: () => edited(debian(), { [GRUB_DEFAULTS]: lines('GRUB_CMDLINE_LINUX="quiet') }),
    found: 'boot-config-broken', at: GRUB_DEFAULTS },

  'a job behind a chain of others': {
    node: () => withLive(bootNode({
      files: { '/etc/systemd/system/data.mount': lines('[Unit]', `Before=${SLICE}`) },
      programs: {
        'list-jobs': lines(`7 ${SLICE} start waiting`, '8 data.mount start waiting', '9 iscsi.service start running'),
        [`After,.* ${SLICE}`]: lines('After=kubepods.slice data.mount'),
        'After,.* data.mount': lines('After=iscsi.service', 'FragmentPath=/etc/systemd/system/data.mount'),
        'After,.* iscsi.service': lines('StateChangeTimestampMonotonic=10000000'),
        'last_logged kubelet.* Timeout': `Timeout waiting for systemd to create ${SLICE}`,
      },
    }), { system: { uptime: 500, now: 500 } }),
    found: '!systemd-job-stuck >!pod-slice-timeout', at: '/etc/systemd/system/data.mount:2' },
  'one static pod waits for its slice, and another has a fault of its own': {
    node: () => {
      const said = `"Error syncing pod" err="Timeout waiting for systemd to create ${SLICE}" pod="default/a-node1"`;
      const files = { ...configured(`staticPodPath: ${MANIFESTS}`), [`${MANIFESTS}/a.yaml`]: manifest('a'), [`${MANIFESTS}/b.yaml`]: manifest('b') };
      const programs = { ...SHOP, '^recent_trouble ': `[ 490.0] kubelet[7]: E0101 00:00:00.0 7 a.go:1] ${said}`, 'last_logged kubelet.* Timeout': said };
      return withLive(bootNode({ files, programs }), { system: { uptime: 500, now: 1e10 } });
    },
    found: '!pod-slice-timeout >!static-pod-not-running !static-pod-not-running' },
  'a pod hierarchy is missing on v1': { node: booted({ ...V1_CGROUPS, '/sys/fs/cgroup/pids/kubepods.slice': null }, { cgroupVersion: 1 }),
    found: '!pod-hierarchy-missing', at: '/sys/fs/cgroup/pids' },
  'leaked pod cgroups and thousands of units': { node: booted({}, { programs: { leaked_pod_cgroups: 'x\n'.repeat(20), 'count_lines systemctl': '3000' } }),
    found: 'systemd-overloaded pod-cgroups-leaked' },
  "a nested node sees its host's rdma root": { node: booted(NESTED, { cgroupVersion: 1 }),
    found: 'nested-cgroup-leak', at: '/sys/fs/cgroup/rdma' },
  'and a container has failed over it': { node: booted(NESTED, { cgroupVersion: 1, programs: { 'last_logged containerd.*no such device': 'write /sys/fs/cgroup/rdma/k/cgroup.procs: no such device' } }),
    found: '!nested-cgroup-leak' },

  'a name that the certificate does not have': {
    node: () => withLive(bootNode({ files: extraArgs('--hostname-override=node1.example.net'), programs: { ...clusterAnswers({ conditions: { Ready: 'Unknown' } }), client_certificate: CLIENT_CERTIFICATE } }), { system: { now: Date.parse(new X509Certificate(CLIENT_CERTIFICATE).validFrom) / 1000 } }),
    found: '!node-name-not-in-certificate >!node-not-ready', at: `${EXTRA_ARGS}:2` },
  'a heartbeat that the control plane does not wait for': {
    node: booted(configured('nodeLeaseDurationSeconds: 600'), { programs: clusterAnswers({ conditions: { Ready: 'Unknown' } }) }),
    found: '!node-heartbeat-too-slow >!node-not-ready', at: `${KUBELET_CONFIG}:4` },
  'an address of another machine': { node: booted(extraArgs('--node-ip=192.0.2.10,2001:db8::99'), { programs: MACHINE.programs }),
    found: '!node-address-missing', at: `${EXTRA_ARGS}:2` },
  'a threshold that the disk is past': {
    node: booted(configured('mergeDefaultEvictionSettings: true', 'evictionHard:', '  nodefs.available: 40Gi'), { programs: { ...MACHINE.programs, ...clusterAnswers({ conditions: { DiskPressure: 'True' } }) } }),
    found: '!node-under-pressure', at: `${KUBELET_CONFIG}:6` },
  'an API server that does not answer': { node: booted({}, { programs: API_SERVER_DOWN }),
    found: 'cluster-not-checked' },
  'a serving certificate that nobody approved': { node: booted(configured('serverTLSBootstrap: true')),
    found: 'kubectl-logs-broken', at: `${KUBELET_CONFIG}:4` },

  'a kubelet between two crashes': {
    node: () => withLive(withKubeletUnit({ restarts: 7 }, { 'UNIT=kubelet.service MESSAGE_ID': lines('[  400.0] a', '[  460.0] b') }), { system: { uptime: 500, now: 500 } }),
    found: '!unit-crash-looping' },

  'a flag that the upgrade removes': { node: booted(extraArgs('--pod-infra-container-image=pause'), { containerd: '2.2.0' }), upgrade: 35,
    found: '!upgrade-flag-removed+', at: `${EXTRA_ARGS}:2` },
  'a gate that the upgrade removes': { node: booted(configured('featureGates:', '  DynamicKubeletConfig: false'), { kubelet: '1.25.3' }), upgrade: 26,
    found: '!upgrade-gate-rejected', at: `${KUBELET_CONFIG}:5` },
  'cgroup v1 and an old containerd before 1.35': { node: onV1({ containerd: '1.6.20' }), upgrade: 35,
    found: '!upgrade-config-rejected+ upgrade-runtime-too-old' },
  'an upgrade past the tables': { node: booted({}, { containerd: '2.9.0' }), upgrade: 60,
    found: 'upgrade-not-known' },
};
