import { expect, test } from 'vitest';
import { assess } from '../../src/engine/assess.ts';
import { KUBELET_SYSCTLS, sysctlPath } from '../../src/formats/sysctl.ts';
import { lines } from '../support/files.ts';
import { bootNode, configurationOf, edited } from '../support/node.ts';
import { config, converge, proposal, refusal } from '../support/plans.ts';

const OURS = '/etc/sysctl.d/zz-provision.conf';
const MAIN = '/etc/sysctl.conf';
const FORWARD = 'net.ipv4.ip_forward';
const REDIRECTS = 'net.ipv4.conf.all.accept_redirects';
const BRIDGE = 'net.bridge.bridge-nf-call-iptables';

const sysctl = (keys) => ({ kernel: { sysctl: keys } });
const live = (keys) => Object.fromEntries(Object.entries(keys).map(([key, value]) => [sysctlPath(key), `${value}\n`]));
const writes = (operations) => operations.flatMap(({ key, value }) => (key ? [`${key}=${value}`] : []));

const node = bootNode({
  files: {
    ...live({
      ...KUBELET_SYSCTLS,
      [FORWARD]: 0,
      [REDIRECTS]: 0,
      'vm.swappiness': 60,
      'vm.dirty_bytes': 0,
      'vm.dirty_ratio': 20,
    }),
    ...live({ 'net.ipv4.ip_local_port_range': '32768\t60999' }),
    '/proc/sys/vm/drop_caches': { content: '', mode: 0o200 },
    '/etc/sysctl.d/99-sysctl.conf': { link: '../sysctl.conf' },
    [MAIN]: lines('# Site', 'vm.swappiness=60', `${FORWARD}=1`),
  },
  programs: { 'modprobe .* br_netfilter': 'insmod /lib/modules/6.1/br_netfilter.ko.xz \n' },
});

test('only declared keys that differ are set', () => {
  const { plan, written } = converge(
    node,
    sysctl({ 'vm.swappiness': 1, 'net.ipv4.ip_local_port_range': '32768  60999' }),
  );
  expect(writes(plan.actions)).toEqual(['vm.swappiness=1']);
  expect(writes(plan.undo)).toEqual(['vm.swappiness=60']);
  expect(written[OURS]).toContain(lines('vm.swappiness = 1', 'net.ipv4.ip_local_port_range = 32768 60999'));
});

test('a line of sysctl.conf that disagrees is disabled, and a withdrawal brings back line and value', () => {
  const { written, after } = converge(node, sysctl({ 'vm.swappiness': 1 }));
  expect(written[MAIN]).toBe(lines('# Site', '# Disabled by provision: vm.swappiness=60', `${FORWARD}=1`));
  expect(configurationOf(converge(after, {}).after)).toEqual(configurationOf(node));
});

test('a withdrawn key gets the value from before its first declaration, unless someone has set it since', () => {
  const { after } = converge(converge(node, sysctl({ 'vm.swappiness': 1 })).after, sysctl({ 'vm.swappiness': 2 }));
  expect(writes(converge(after, {}).plan.actions)).toEqual(['vm.swappiness=60']);
  expect(converge(edited(after, live({ 'vm.swappiness': 5 })), {}).actions).toEqual([]);
});

test.for([
  { file: '/usr/lib/sysctl.d/zzz.conf', paths: ['/etc/sysctl.d/zzzz-provision.conf', OURS] },
  { file: MAIN, paths: [MAIN] },
])('a later line in $file is drift, and is mended', ({ file, paths }) => {
  const spec = sysctl({ [FORWARD]: 1 });
  const shadowed = edited(converge(node, spec).after, { [file]: lines('net/ipv4/ip_forward = 0') });
  expect(assess(spec, shadowed)).toMatchObject({
    status: 'drifted',
    settings: [{ next: '0', source: { file, line: 1 } }],
  });
  expect(converge(shadowed, spec)).toMatchObject({ paths, actions: [] });
});

test('forwarding goes first, and the keys that it resets are set again', () => {
  const { plan } = proposal(node, sysctl({ [REDIRECTS]: 0, [FORWARD]: 1 }));
  expect(writes(plan.actions)).toEqual([`${FORWARD}=1`, `${REDIRECTS}=0`]);
});

test('a withdrawn key stays where another file sets the same', () => {
  const { paths, after } = converge(node, sysctl({ [FORWARD]: 1 }));
  expect(paths).toEqual([OURS]);
  expect(converge(after, {}).actions).toEqual([]);
});

test('cutting running pods off needs leave to disrupt', () => {
  const forwarding = edited(node, live({ [FORWARD]: 1 }));
  expect(proposal(forwarding, sysctl({ [FORWARD]: 0 }), { disrupt: false }).status).toBe('blocked');
});

test('one of a pair is undone through the other', () => {
  expect(writes(proposal(node, sysctl({ 'vm.dirty_bytes': 8192 })).plan.undo)).toEqual(['vm.dirty_ratio=20']);
});

test('protectKernelDefaults brings its sysctls, before the kubelet restarts', () => {
  const { written, actions } = converge(
    edited(node, live({ 'kernel.panic': 0 })),
    config({ protectKernelDefaults: true }),
  );
  expect(written[OURS].match(/^\S+(?= = )/gm)).toEqual(Object.keys(KUBELET_SYSCTLS));
  expect(actions.filter((kind) => kind !== 'reload-systemd')).toEqual(['set-sysctl', 'restart-unit kubelet']);
});

test('a module is loaded before the key that it brings', () => {
  const { actions } = converge(node, { kernel: { sysctl: { [BRIDGE]: 1 }, modules: { br_netfilter: true } } });
  expect(actions).toEqual(['load-module', 'set-sysctl']);
});

test('a key may be set whose module comes as a dependency of a declared one', () => {
  const insmod = (name) => `insmod /lib/modules/6.1/${name}.ko.xz `;
  const programs = {
    'modprobe .* nf_conntrack$': lines(insmod('nf_conntrack')),
    'modprobe .* ip_vs$': lines(insmod('nf_conntrack'), insmod('ip_vs')),
  };
  const kernel = { sysctl: { 'net.netfilter.nf_conntrack_buckets': 1024 }, modules: { ip_vs: true } };
  expect(converge(bootNode({ programs }), { kernel }).actions).toEqual(['load-module', 'set-sysctl']);
});

test.for([
  { key: 'vm.swapiness', remedy: 'Did you mean vm.swappiness?' },
  { key: 'vm.drop_caches', remedy: 'Take it out.' },
  { key: BRIDGE, remedy: 'Declare kernel.modules.br_netfilter: true.' },
  {
    key: BRIDGE,
    files: { ...live({ [BRIDGE]: 1 }), '/sys/module/br_netfilter/initstate': 'live\n' },
    remedy: 'Declare kernel.modules.br_netfilter: true.',
  },
])('$key is refused: $remedy', ({ key, files = {}, remedy }) => {
  expect(refusal(edited(node, files), sysctl({ [key]: 1 }))).toMatchObject([{ id: 'sysctl-unavailable', remedy }]);
});
