// KubeletConfiguration v1beta1, up to Kubernetes 1.36. A scenario holds the defaults against real kubelets.
import type { Json, KeyPath } from '../../model/json.ts';
import * as t from './types.ts';

export const NEWEST_MINOR = 36;

export interface Field {
  /** Dotted for a member of a struct: `authentication.anonymous.enabled`. */
  name: string;
  path: KeyPath;
  type: t.FieldType;
  flag?: string;
  /** The minor version that added it. */
  since?: number;
  default?: Json | ((minor: number) => Json);
  /** A pointer in Go, so that 0 or "" stays. In other fields it turns into the default. */
  keepsZero?: true;
  secret?: true;
}

const SIGNALS = [
  ...['memory.available', 'allocatableMemory.available', 'pid.available'],
  ...['nodefs', 'imagefs', 'containerfs'].flatMap((disk) => [`${disk}.available`, `${disk}.inodesFree`]),
];
const RESOURCES = ['cpu', 'memory', 'ephemeral-storage', 'pid'];
const NAME = t.matching('^[A-Za-z\\d][\\w./-]*$', 'a plain name');
const ENFORCED = ['none', 'pods', 'system-reserved', 'kube-reserved'];

const port = t.integer(0, 65535);
const strings = t.listOf(t.string);
const options = t.mapOf(t.text, NAME);
const thresholds = t.mapOf(t.threshold, SIGNALS, '<');
const raisedIn27 = (before: number, after: number) => (minor: number) => (minor < 27 ? before : after);

const taint = t.record(
  { key: t.string, value: t.text, effect: t.oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute') },
  ['key', 'effect'],
  (text) => ({ ...text.match(/^(?<key>[^=:]*)(?:=(?<value>[^:]*))?:(?<effect>.*)$/)?.groups }),
);
const memoryReservation = t.record({ numaNode: t.integer(), limits: t.mapOf(t.quantity, NAME) }, [
  'numaNode',
  'limits',
]);
const periodByPriority = t.record({ priority: t.integer(-t.INT32 - 1), shutdownGracePeriodSeconds: t.integer() }, [
  'priority',
  'shutdownGracePeriodSeconds',
]);

export function defaultEvictionHard(minor: number): Record<string, string> {
  const always = { 'memory.available': '100Mi', 'nodefs.available': '10%', 'nodefs.inodesFree': '5%' };
  return { ...always, 'imagefs.available': '15%', ...(minor >= 30 && { 'imagefs.inodesFree': '5%' }) };
}

// biome-ignore format: a table reads best with one row a line
const TABLE: Record<string, [t.FieldType, Omit<Field, 'name' | 'path' | 'type'>?]> = {
  address: [t.address, { flag: 'address', default: '0.0.0.0' }],
  allowedUnsafeSysctls: [strings, { flag: 'allowed-unsafe-sysctls' }],
  'authentication.anonymous.enabled': [t.boolean, { flag: 'anonymous-auth' }],
  'authentication.webhook.cacheTTL': [t.duration, { flag: 'authentication-token-webhook-cache-ttl', default: '2m' }],
  'authentication.webhook.enabled': [t.boolean, { flag: 'authentication-token-webhook', default: true }],
  'authentication.x509.clientCAFile': [t.path, { flag: 'client-ca-file' }],
  'authorization.mode': [t.oneOf('AlwaysAllow', 'Webhook'), { flag: 'authorization-mode', default: 'Webhook' }],
  'authorization.webhook.cacheAuthorizedTTL': [t.duration, { flag: 'authorization-webhook-cache-authorized-ttl', default: '5m' }],
  'authorization.webhook.cacheUnauthorizedTTL': [t.duration, { flag: 'authorization-webhook-cache-unauthorized-ttl', default: '30s' }],
  cgroupDriver: [t.oneOf('systemd', 'cgroupfs'), { flag: 'cgroup-driver', default: 'cgroupfs' }],
  cgroupRoot: [t.string, { flag: 'cgroup-root' }],
  cgroupsPerQOS: [t.boolean, { flag: 'cgroups-per-qos', default: true }],
  clusterDNS: [t.listOf(t.address), { flag: 'cluster-dns' }],
  clusterDomain: [t.string, { flag: 'cluster-domain' }],
  configMapAndSecretChangeDetectionStrategy: [t.oneOf('Get', 'Cache', 'Watch'), { default: 'Watch' }],
  containerLogMaxFiles: [t.integer(2), { flag: 'container-log-max-files', default: 5, keepsZero: true }],
  containerLogMaxSize: [t.quantity, { flag: 'container-log-max-size', default: '10Mi' }],
  containerLogMaxWorkers: [t.integer(1), { since: 30, default: 1, keepsZero: true }],
  containerLogMonitorInterval: [t.duration, { since: 30, default: '10s', keepsZero: true }],
  containerRuntimeEndpoint: [t.string, { since: 27, flag: 'container-runtime-endpoint', default: 'unix:///run/containerd/containerd.sock' }],
  contentType: [t.string, { flag: 'kube-api-content-type', default: 'application/vnd.kubernetes.protobuf' }],
  cpuCFSQuota: [t.boolean, { flag: 'cpu-cfs-quota', default: true }],
  cpuCFSQuotaPeriod: [t.duration, { flag: 'cpu-cfs-quota-period', default: '100ms', keepsZero: true }],
  cpuManagerPolicy: [t.oneOf('none', 'static'), { flag: 'cpu-manager-policy', default: 'none' }],
  cpuManagerPolicyOptions: [options, { since: 22, flag: 'cpu-manager-policy-options' }],
  cpuManagerReconcilePeriod: [t.duration, { flag: 'cpu-manager-reconcile-period', default: '10s' }],
  'crashLoopBackOff.maxContainerRestartPeriod': [t.duration, { since: 32 }],
  enableContentionProfiling: [t.boolean, { flag: 'contention-profiling' }],
  enableControllerAttachDetach: [t.boolean, { flag: 'enable-controller-attach-detach', default: true }],
  enableDebugFlagsHandler: [t.boolean, { since: 21, default: true }],
  enableDebuggingHandlers: [t.boolean, { flag: 'enable-debugging-handlers', default: true }],
  enableProfilingHandler: [t.boolean, { since: 21, default: true }],
  enableServer: [t.boolean, { since: 19, flag: 'enable-server', default: true }],
  enableSystemLogHandler: [t.boolean, { since: 19, default: true }],
  enableSystemLogQuery: [t.boolean, { since: 27 }],
  enforceNodeAllocatable: [t.listOf(t.oneOf(...ENFORCED, 'system-reserved-compressible', 'kube-reserved-compressible')), { flag: 'enforce-node-allocatable', default: ['pods'], keepsZero: true }],
  eventBurst: [t.integer(), { flag: 'event-burst', default: raisedIn27(10, 100) }],
  eventRecordQPS: [t.integer(), { flag: 'event-qps', default: raisedIn27(5, 50), keepsZero: true }],
  evictionHard: [thresholds, { flag: 'eviction-hard' }],
  evictionMaxPodGracePeriod: [t.integer(-t.INT32), { flag: 'eviction-max-pod-grace-period' }],
  evictionMinimumReclaim: [t.mapOf(t.threshold, SIGNALS), { flag: 'eviction-minimum-reclaim' }],
  evictionPressureTransitionPeriod: [t.duration, { flag: 'eviction-pressure-transition-period', default: '5m' }],
  evictionSoft: [thresholds, { flag: 'eviction-soft' }],
  evictionSoftGracePeriod: [t.mapOf(t.duration, SIGNALS), { flag: 'eviction-soft-grace-period' }],
  failCgroupV1: [t.boolean, { since: 31, flag: 'fail-cgroupv1', default: (minor) => minor >= 35 }],
  failSwapOn: [t.boolean, { flag: 'fail-swap-on', default: true }],
  featureGates: [t.mapOf(t.boolean, t.matching('^[A-Z][A-Za-z\\d]*$', 'the name of a feature gate, such as NodeSwap')), { flag: 'feature-gates' }],
  fileCheckFrequency: [t.duration, { flag: 'file-check-frequency', default: '20s' }],
  hairpinMode: [t.oneOf('promiscuous-bridge', 'hairpin-veth', 'none'), { flag: 'hairpin-mode', default: 'promiscuous-bridge' }],
  healthzBindAddress: [t.address, { flag: 'healthz-bind-address', default: '127.0.0.1' }],
  healthzPort: [port, { flag: 'healthz-port', default: 10248, keepsZero: true }],
  httpCheckFrequency: [t.duration, { flag: 'http-check-frequency', default: '20s' }],
  imageGCHighThresholdPercent: [t.integer(0, 100), { flag: 'image-gc-high-threshold', default: 85, keepsZero: true }],
  imageGCLowThresholdPercent: [t.integer(0, 100), { flag: 'image-gc-low-threshold', default: 80, keepsZero: true }],
  imageMaximumGCAge: [t.duration, { since: 29 }],
  imageMinimumGCAge: [t.duration, { flag: 'minimum-image-ttl-duration', default: '2m' }],
  imagePullCredentialsVerificationPolicy: [t.oneOf('NeverVerify', 'NeverVerifyPreloadedImages', 'NeverVerifyAllowlistedImages', 'AlwaysVerify'), { since: 33 }],
  imageServiceEndpoint: [t.string, { since: 27, flag: 'image-service-endpoint' }],
  iptablesDropBit: [t.integer(0, 31), { flag: 'iptables-drop-bit', default: 15, keepsZero: true }],
  iptablesMasqueradeBit: [t.integer(0, 31), { flag: 'iptables-masquerade-bit', default: 14, keepsZero: true }],
  kernelMemcgNotification: [t.boolean, { since: 19, flag: 'kernel-memcg-notification' }],
  kubeAPIBurst: [t.integer(), { flag: 'kube-api-burst', default: raisedIn27(10, 100) }],
  kubeAPIQPS: [t.integer(), { flag: 'kube-api-qps', default: raisedIn27(5, 50), keepsZero: true }],
  kubeletCgroups: [t.string, { flag: 'kubelet-cgroups' }],
  kubeReserved: [t.mapOf(t.quantity, RESOURCES), { flag: 'kube-reserved' }],
  kubeReservedCgroup: [t.string, { flag: 'kube-reserved-cgroup' }],
  localStorageCapacityIsolation: [t.boolean, { since: 25, flag: 'local-storage-capacity-isolation', default: true }],
  'logging.flushFrequency': [t.durationOrNanoseconds, { since: 23, flag: 'log-flush-frequency', default: '5s' }],
  'logging.format': [t.oneOf('text', 'json'), { since: 19, flag: 'logging-format', default: 'text' }],
  'logging.options.json.infoBufferSize': [t.quantityOrNumber, { since: 23, flag: 'log-json-info-buffer-size' }],
  'logging.options.json.splitStream': [t.boolean, { since: 23, flag: 'log-json-split-stream' }],
  'logging.options.text.infoBufferSize': [t.quantityOrNumber, { since: 30, flag: 'log-text-info-buffer-size' }],
  'logging.options.text.splitStream': [t.boolean, { since: 30, flag: 'log-text-split-stream' }],
  makeIPTablesUtilChains: [t.boolean, { flag: 'make-iptables-util-chains', default: true }],
  maxOpenFiles: [t.integer(), { flag: 'max-open-files', default: 1_000_000 }],
  maxParallelImagePulls: [t.integer(1), { since: 27 }],
  maxPods: [t.integer(), { flag: 'max-pods', default: 110 }],
  memoryManagerPolicy: [t.oneOf('None', 'Static'), { since: 21, flag: 'memory-manager-policy', default: 'None' }],
  memoryReservationPolicy: [t.oneOf('None', 'TieredReservation'), { since: 36, default: 'None' }],
  'memorySwap.swapBehavior': [t.oneOf('NoSwap', 'LimitedSwap', 'UnlimitedSwap'), { since: 22 }],
  memoryThrottlingFactor: [t.fraction, { since: 22, default: (minor) => (minor < 27 ? 0.8 : 0.9) }],
  mergeDefaultEvictionSettings: [t.boolean, { since: 33 }],
  nodeLeaseDurationSeconds: [t.integer(), { default: 40 }],
  nodeStatusMaxImages: [t.integer(-1), { since: 19, flag: 'node-status-max-images', default: 50, keepsZero: true }],
  nodeStatusReportFrequency: [t.duration, { default: '5m' }],
  nodeStatusUpdateFrequency: [t.duration, { flag: 'node-status-update-frequency', default: '10s' }],
  oomScoreAdj: [t.integer(-1000, 1000), { flag: 'oom-score-adj', default: -999, keepsZero: true }],
  podCIDR: [t.string, { flag: 'pod-cidr' }],
  podLogsDir: [t.path, { since: 30, default: '/var/log/pods' }],
  podPidsLimit: [t.integer(-1), { flag: 'pod-max-pids', default: -1, keepsZero: true }],
  podsPerCore: [t.integer(), { flag: 'pods-per-core' }],
  port: [port, { flag: 'port', default: 10250 }],
  preloadedImagesVerificationAllowlist: [strings, { since: 33 }],
  protectKernelDefaults: [t.boolean, { flag: 'protect-kernel-defaults' }],
  providerID: [t.string, { since: 19, flag: 'provider-id' }],
  qosReserved: [t.mapOf(t.percentage, ['memory']), { flag: 'qos-reserved' }],
  readOnlyPort: [port, { flag: 'read-only-port' }],
  registerNode: [t.boolean, { since: 23, flag: 'register-node', default: true }],
  registerWithTaints: [t.listOf(taint), { since: 23, flag: 'register-with-taints' }],
  registryBurst: [t.integer(), { flag: 'registry-burst', default: 10 }],
  registryPullQPS: [t.integer(), { flag: 'registry-qps', default: 5, keepsZero: true }],
  reservedMemory: [t.listOf(memoryReservation), { since: 21, flag: 'reserved-memory' }],
  reservedSystemCPUs: [t.cpuSet, { flag: 'reserved-cpus' }],
  resolvConf: [t.path, { flag: 'resolv-conf', default: '/etc/resolv.conf', keepsZero: true }],
  rotateCertificates: [t.boolean, { flag: 'rotate-certificates' }],
  runOnce: [t.boolean, { since: 19, flag: 'runonce' }],
  runtimeRequestTimeout: [t.duration, { flag: 'runtime-request-timeout', default: '2m' }],
  seccompDefault: [t.boolean, { since: 22, flag: 'seccomp-default' }],
  serializeImagePulls: [t.boolean, { flag: 'serialize-image-pulls', default: true }],
  serverTLSBootstrap: [t.boolean, { flag: 'rotate-server-certificates' }],
  showHiddenMetricsForVersion: [t.string, { since: 18 }],
  shutdownGracePeriod: [t.duration, { since: 20 }],
  shutdownGracePeriodByPodPriority: [t.listOf(periodByPriority), { since: 23 }],
  shutdownGracePeriodCriticalPods: [t.duration, { since: 20 }],
  singleProcessOOMKill: [t.boolean, { since: 32 }],
  staticPodPath: [t.path, { flag: 'pod-manifest-path' }],
  staticPodURL: [t.string, { flag: 'manifest-url' }],
  staticPodURLHeader: [t.mapOf(strings, NAME, ':'), { flag: 'manifest-url-header', secret: true }],
  streamingConnectionIdleTimeout: [t.duration, { flag: 'streaming-connection-idle-timeout', default: '4h' }],
  syncFrequency: [t.duration, { flag: 'sync-frequency', default: '1m' }],
  systemCgroups: [t.string, { flag: 'system-cgroups' }],
  systemReserved: [t.mapOf(t.quantity, RESOURCES), { flag: 'system-reserved' }],
  systemReservedCgroup: [t.string, { flag: 'system-reserved-cgroup' }],
  tlsCertFile: [t.path, { flag: 'tls-cert-file' }],
  tlsCipherSuites: [strings, { flag: 'tls-cipher-suites' }],
  tlsCurvePreferences: [t.listOf(t.integer(1, 65535)), { since: 36 }],
  tlsMinVersion: [t.oneOf('VersionTLS10', 'VersionTLS11', 'VersionTLS12', 'VersionTLS13'), { flag: 'tls-min-version' }],
  tlsPrivateKeyFile: [t.path, { flag: 'tls-private-key-file' }],
  topologyManagerPolicy: [t.oneOf('none', 'best-effort', 'restricted', 'single-numa-node'), { flag: 'topology-manager-policy', default: 'none' }],
  topologyManagerPolicyOptions: [options, { since: 26, flag: 'topology-manager-policy-options' }],
  topologyManagerScope: [t.oneOf('container', 'pod'), { since: 20, flag: 'topology-manager-scope', default: 'container' }],
  'tracing.endpoint': [t.string, { since: 25 }],
  'tracing.samplingRatePerMillion': [t.integer(0, 1_000_000), { since: 25 }],
  'userNamespaces.idsPerPod': [t.integer(65536, 2 ** 32), { since: 33 }],
  volumePluginDir: [t.path, { since: 19, flag: 'volume-plugin-dir', default: '/usr/libexec/kubernetes/kubelet-plugins/volume/exec/' }],
  volumeStatsAggPeriod: [t.duration, { flag: 'volume-stats-agg-period', default: '1m' }],
};

export const FIELDS: readonly Field[] = Object.entries(TABLE).map(([name, [type, rest]]) => ({
  name,
  path: name.split('.'),
  type,
  ...rest,
}));

const BY_NAME = new Map(FIELDS.map((field) => [field.name, field]));
const BY_FLAG = new Map(FIELDS.map((field) => [field.flag, field]));

export function fieldNamed(name: string): Field {
  const field = BY_NAME.get(name);
  if (!field) throw new Error(`KubeletConfiguration has no field ${name}`);
  return field;
}

export function fieldOfFlag(flag: string): Field | undefined {
  return BY_FLAG.get(flag);
}

export function defaultOf(field: Field, minor: number): Json {
  return (typeof field.default === 'function' ? field.default(minor) : field.default) ?? field.type.zero;
}
