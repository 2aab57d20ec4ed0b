import { expect, test } from 'vitest';
import { complaints, config, oneHost, problemsOf } from './helpers.ts';

const flags = (values) => ({ kubelet: { flags: values } });
const service = (directives) => ({ kubelet: { unit: { Service: directives } } });
const BY_PRIORITY = [{ priority: 0, shutdownGracePeriodSeconds: 30 }];

test.each([
  // By name
  [{ shutdownGracePeriode: '1m' }, 'Did you mean shutdownGracePeriod?'],
  [{ 'max-pods': 1 }, 'Did you mean maxPods?'],
  [{ authentication: { webhook: { cacheTtl: '1m' } } }, 'Did you mean cacheTTL?'],
  [{ 'authentication.anonymous.enabled': false }, 'put anonymous.enabled under authentication'],
  [{ evictionHard: { 'memory.availble': '1Gi' } }, 'Did you mean memory.available?'],
  [{ featureGates: { nodeSwap: true } }, 'the name of a feature gate'],
  // By type
  [{ maxPods: -1 }, 'must be >= 0, not -1'],
  [{ maxPods: 2 ** 31 }, 'must be <= 2147483647'],
  [{ cpuManagerPolicy: 'Static' }, 'Did you mean static?'],
  [{ shutdownGracePeriod: '5min' }, 'must be a duration'],
  [{ kubeReserved: { memory: '1GB' } }, 'must be a quantity'],
  [{ evictionHard: { 'nodefs.available': '101%' } }, 'or a percentage'],
  [{ staticPodPath: 'manifests' }, 'an absolute path'],
  [{ clusterDNS: ['192.0.2'] }, 'an IP address'],
  [{ clusterDNS: ['192.0.2.256'] }, 'an IP address'],
  [{ address: '192.0.2.1:53' }, 'an IP address'],
  [{ registerWithTaints: [{ key: 'a' }] }, 'effect is missing'],
  // By meaning
  [{ maxPods: 0 }, 'reads 0 as "not set", and uses 110'],
  [{ evictionHard: { 'memory.available': '500m' } }, 'Did you mean 500Mi?'],
  [{ containerLogMaxSize: '50m' }, 'Did you mean 50Mi?'],
  [{ reservedSystemCPUs: '0,3-1' }, 'runs backwards'],
  [{ cpuCFSQuotaPeriod: '100us' }, 'takes only 1ms to 1s'],
  [{ shutdownGracePeriod: '30s', shutdownGracePeriodCriticalPods: '1m' }, 'is longer than shutdownGracePeriod'],
])('kubelet.config %j is refused', (fields, complaint) => {
  expect(complaints(oneHost(config(fields)))).toEqual([expect.stringContaining(complaint)]);
});

test.each([
  [config({ cgroupDriver: 'systemd' }), 'Declare cgroup.driver'],
  [config({ apiVersion: 'kubelet.config.k8s.io/v1beta1' }), 'provision writes it'],
  [config({ logging: { verbosity: 2 } }), 'Declare kubelet.flags.v'],
  [{ kubelet: { maxPods: 60 } }, 'It belongs under kubelet.config'],
  [{ sysctl: { 'vm.swappiness': 1 } }, 'kernel.sysctl'],
  [{ kernel: { modules: ['overlay'] } }, '`NAME: true`'],
  [flags({ 'cgroup-driver': 'systemd' }), 'Declare cgroup.driver'],
  [flags({ '--max-pods': 60 }), 'declare kubelet.config.maxPods'],
  [flags({ '--v': 2 }), 'without the dashes'],
  [flags({ config: '/etc/k.yaml' }), 'manages the config files itself'],
  [flags({ 'config-dir': '/etc/k.d' }), 'manages the config files itself'],
  [flags({ 'node-labels': { a: 'b' } }), 'as on the command line'],
  [service({ ExecStart: '/bin/kubelet' }), 'manages the command line'],
  [service({ Environment: 'KUBELET_EXTRA_ARGS=--v=2' }), 'Declare kubelet.flags'],
  [service({ Environment: ['HTTP_PROXY'] }), 'must be NAME=value'],
  [service({ LimitNoFile: 1 }), 'Did you mean LimitNOFILE?'],
  [service({ LimitNOFILE: [1, 2] }), 'not a list'],
  [service({ Slice: 'a\nUser=b' }), 'one line of text'],
  [service({ Slice: 'a\\' }), 'end with a backslash'],
  [{ timeouts: { verify: '10ms' } }, 'between 1s and 24h'],
])('%j is refused', (sections, complaint) => {
  expect(complaints(oneHost(sections))).toEqual([expect.stringContaining(complaint)]);
});

test('a section at the top is sent to the defaults', () => {
  expect(complaints({ ssh: {}, ...oneHost({}) })).toEqual(['is not allowed at the top level. Put it under defaults.']);
});

test('a section that is indented too little is not taken for a group', () => {
  const groups = { workers: { hosts: ['node1'] }, kubelet: { config: { maxPods: 60 } } };
  expect(complaints({ groups, ...oneHost({}) })).toEqual([
    'unknown key. kubelet is read as the name of a group here. Indent it further, under the group that it is for.',
  ]);
});

test('values that only look wrong are accepted', () => {
  const fields = {
    address: '::',
    clusterDNS: ['2001:db8::a', '192.0.2.255'],
    kubeReserved: { cpu: '500m', pid: 1000 },
    evictionSoftGracePeriod: { 'memory.available': '5m' },
    reservedSystemCPUs: '2-10',
    healthzPort: 0,
    resolvConf: '',
    // The node may have the total.
    shutdownGracePeriodCriticalPods: '30s',
  };
  expect(complaints(oneHost(config(fields)))).toEqual([]);
});

test('rules see the merged layers, and blame the one that holds the value', () => {
  const defaults = config({ shutdownGracePeriod: '1m' });
  const byPriority = { shutdownGracePeriodByPodPriority: BY_PRIORITY };
  expect(problemsOf({ defaults, ...oneHost(config(byPriority)) })).toMatchObject([
    { key: 'defaults.kubelet.config.shutdownGracePeriod', message: expect.stringContaining('cannot both be set') },
  ]);
  expect(problemsOf({ defaults, ...oneHost(config({ ...byPriority, shutdownGracePeriod: null })) })).toEqual([]);
});

test.each([
  service({ Environment: 'HTTPS_PROXY=http://ops:hunter2@proxy.example.net' }),
  config({ staticPodURLHeader: { Authorization: 'hunter2' } }),
])('a refusal does not repeat a credential: %#', (sections) => {
  expect(complaints(oneHost(sections))).toEqual([expect.not.stringContaining('hunter2')]);
});
