import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { hostAt } from '../../src/inventory/connection.ts';
import { resolveInventory } from '../../src/inventory/load.ts';
import { specOfSections } from '../../src/inventory/surveyed/spec.ts';
import { resultsAsJson } from '../../src/report/json.ts';
import { printedInventory } from '../../src/report/printed-inventory.ts';
import { TextReport } from '../../src/report/text.ts';
import { BEFORE_JOIN, extraArgs, KUBELET_CONFIG, kubeletYaml, UNIT_DROP_INS } from '../support/kubeadm.ts';
import { config, kinds, proposal } from '../support/plans.ts';
import { connectionLost, onFleet, onHost, withoutWaiting } from '../support/scripted/commands.ts';
import { ScriptedHost } from '../support/scripted/host.ts';

withoutWaiting();

const configured = (...body: string[]) => ({ [KUBELET_CONFIG]: kubeletYaml('cgroupDriver: systemd', ...body) });
const sysctl = (line: string, live: string) => ({
  '/etc/sysctl.d/50-site.conf': `${line}\n`,
  '/proc/sys/net/ipv4/ip_forward': `${live}\n`,
});
const proxy = (password: string) => ({
  [`${UNIT_DROP_INS}/proxy.conf`]: `[Service]\nEnvironment=HTTPS_PROXY=http://svc:${password}@proxy:3128\n`,
});
const inUnit = (line: string, mode = 0o644) => ({
  [`${UNIT_DROP_INS}/site.conf`]: { content: `[Service]\n${line}\n`, mode },
});
const variable = (assignment: string) => inUnit(`Environment=${assignment}`);
const fleetOf = (...disks) => disks.map((files, index) => new ScriptedHost(`w${index + 1}`, { files }));

async function differences(hosts: ScriptedHost[]) {
  const report = JSON.parse(resultsAsJson('survey', await onFleet('survey', hosts, {})));
  return report.differences.map(({ key, values }) => `${key} ${values[0].hosts}`);
}

// biome-ignore format: a table
test.for([
  { name: 'a field', usual: configured(), odd: configured('maxPods: 60'), found: ['kubelet.config.maxPods w3'] },
  { name: 'a flag that beats the file', usual: configured('maxPods: 60'), odd: { ...configured('maxPods: 60'), ...extraArgs('--max-pods=20') }, found: ['kubelet.config.maxPods w3'] },
  { name: 'a flag with no field', usual: {}, odd: extraArgs('--v=4'), found: ['kubelet.flags.v w3'] },
  { name: 'a feature gate', usual: configured(), odd: configured('featureGates: {MemoryQoS: true}'), found: ['kubelet.config.featureGates.MemoryQoS w3'] },
  { name: 'a field that another follows', usual: configured('nodeStatusUpdateFrequency: 5s'), odd: configured('nodeStatusUpdateFrequency: 6s'), found: ['kubelet.config.nodeStatusUpdateFrequency w3'] },
  { name: 'a sysctl that was set by hand', usual: sysctl('net.ipv4.ip_forward=1', '1'), odd: sysctl('net.ipv4.ip_forward=1', '0'), found: ['kernel.sysctl.net.ipv4.ip_forward w3'] },
  { name: 'a blacklisted module', usual: {}, odd: { '/etc/modprobe.d/a.conf': 'blacklist br-netfilter\n' }, found: ['kernel.modules.br_netfilter w3'] },
  { name: 'a password', usual: proxy('one-secret'), odd: proxy('two-secret'), found: ['kubelet.unit.Service.Environment.HTTPS_PROXY w3'] },
  { name: 'a token by its name', usual: variable('VAULT_SECRET_ID=one'), odd: variable('VAULT_SECRET_ID=two'), found: ['kubelet.unit.Service.Environment.VAULT_SECRET_ID w3'] },
  { name: 'a node before its join', usual: {}, odd: BEFORE_JOIN, found: ['kubelet.state w3'] },
  { name: 'another spelling', usual: configured('syncFrequency: 120s'), odd: configured('syncFrequency: 2m'), found: [] },
  { name: 'a default that is written out', usual: configured(), odd: configured('maxPods: 110'), found: [] },
  { name: 'the same value from a flag', usual: configured('maxPods: 60'), odd: { ...configured(), ...extraArgs('--max-pods=60') }, found: [] },
  { name: 'labels in another order', usual: extraArgs('--node-labels=a=1,b=2'), odd: extraArgs('--node-labels=b=2 --node-labels=a=1'), found: [] },
  { name: "a sysctl's other name", usual: sysctl('net.ipv4.ip_forward=1', '1'), odd: sysctl('net.ipv4.conf.all.forwarding = 1', '1'), found: [] },
])('$name gives $found', async ({ usual, odd, found }) => {
  expect(await differences(fleetOf(usual, usual, odd))).toEqual(found);
});

test("a host's name, address and UUIDs are no difference, and what stands beside them is", async () => {
  const own = (n: number, zone = 'a') => ({
    ...configured(`providerID: aws:///i-${n}`),
    ...extraArgs(
      `--node-ip=10.0.0.${n} --node-labels=host=w${n},disk=0000000${n}-aaaa-bbbb-cccc-dddddddddddd,zone=${zone}`,
    ),
  });
  expect(await differences(fleetOf(own(1), own(2), own(3)))).toEqual([]);
  expect(await differences(fleetOf(own(1), own(2, 'b'), own(3)))).toEqual(['kubelet.flags.node-labels w2']);
});

test('the text has the odd host first, with file and line, and no password', async () => {
  const usual = { ...configured(), ...proxy('one-secret') };
  const hosts = fleetOf(usual, usual, usual, usual, { ...configured('maxPods: 60'), ...proxy('two-secret') });
  const results = await onFleet('survey', hosts, {});
  expect(new TextReport(false).results('survey', results, false)).toMatch(
    /^kubelet.config.maxPods\n {2}w5 {7}60 {3}\/var\/lib\/kubelet\/config.yaml:4\n {2}4 hosts {2}110 {2}the default\n/,
  );
  expect(new TextReport(false).results('survey', results, true) + resultsAsJson('survey', results)).not.toContain(
    '-secret',
  );
  expect(hosts.flatMap(({ writes }) => writes)).toEqual([]);
});

describe('the printed inventory', () => {
  async function print(hosts: ScriptedHost[]) {
    const results = await onFleet({ command: 'survey', specOf: specOfSections }, hosts, {});
    const entries = Object.fromEntries(hosts.map(({ name }) => [name, {}]));
    return printedInventory(
      resolveInventory('a.json', JSON.stringify({ version: 1, name: 'fresh', hosts: entries })),
      results,
    );
  }

  test('holds on each host, restarts nothing, and has no default and no secret', async () => {
    const usual = { ...configured('maxPods: 60', 'podsPerCore: 0'), ...proxy('one-secret') };
    const hosts = fleetOf(usual, usual, { ...configured(), ...extraArgs('--v=4') });
    const text = await print(hosts);
    expect(parse(text)).toMatchObject({
      defaults: { cgroup: { driver: 'systemd' }, kubelet: { config: { maxPods: 60 } } },
      hosts: { w3: { kubelet: { config: { maxPods: null }, flags: { v: 4 } } } },
    });
    expect(text).not.toMatch(/podsPerCore|one-secret/);
    expect(text).toContain('# kubelet.unit.Service.Environment.HTTPS_PROXY, on w1, w2');
    for (const [index, { spec }] of resolveInventory('printed.yaml', text).hosts.entries()) {
      const { settings, plan } = proposal(hosts[index].node, spec);
      expect(settings.filter(({ liveHolds, nextHolds }) => !liveHolds || !nextHolds)).toEqual([]);
      expect(kinds(plan.actions)).toEqual(['reload-systemd']);
    }
  });

  test.for([
    {
      name: 'is not in use yet',
      files: sysctl('net.ipv4.ip_forward=1', '0'),
      says: 'ip_forward: 1, on all hosts\n#   The node runs with 0.',
    },
    {
      name: 'validate refuses',
      files: { [`${UNIT_DROP_INS}/a.conf`]: '[Service]\nRestartt=always\n' },
      says: 'validate would refuse it',
    },
  ])('has a comment for a value that $name', async ({ files, says }) => {
    const text = await print(fleetOf(files));
    expect(text).toContain(says);
    expect(JSON.stringify(parse(text))).not.toMatch(/ip_forward|Restartt/);
  });

  test('names a host that could not be read, and leaves it out', async () => {
    const hosts = fleetOf({}, {});
    hosts[1].on(/./, () => Promise.reject(connectionLost()), Infinity);
    const text = await print(hosts);
    expect(text).toContain('could not be read, and are left out: w2.');
    expect(Object.keys(parse(text).hosts)).toEqual(['w1']);
  });

  test.for([
    { declared: config({ maxPods: 60 }), name: 'production' },
    { declared: { files: { '/etc/site': { content: 'a' } } }, name: 'production-surveyed' },
  ])(
    "takes the name of the nodes' inventory only where nothing of that would be lost: $name",
    async ({ declared, name }) => {
      const [host] = fleetOf({});
      await onHost('apply', host, declared);
      expect(parse(await print([host])).name).toBe(name);
    },
  );
});

test('a label that looks like a credential is shown and declared', async () => {
  const hosts = fleetOf(extraArgs('--node-labels=auth=ldap'), extraArgs('--node-labels=auth=oidc'));
  const results = await onFleet({ command: 'survey', specOf: specOfSections }, hosts, {});
  const inventory = resolveInventory('a.json', '{version: 1, name: a, hosts: {w1: {}, w2: {}}}');
  const outputs = [
    new TextReport(false).results('survey', results, false),
    resultsAsJson('survey', results),
    printedInventory(inventory, results),
  ];
  for (const output of outputs) expect(output).toMatch(/auth=ldap.*auth=oidc/s);
});

test.for([
  ['ExecStartPre=/bin/login S3cr3t', 0o600],
  ['ExecStartPre=/bin/login --password S3cr3t', 0o644],
  ['SetCredential=registry:S3cr3t', 0o644],
  ['Environment=OTEL_EXPORTER_OTLP_HEADERS=x-team=S3cr3t', 0o644],
  ['Environment=TARGET=iscsi:bob:S3cr3t@store', 0o644],
  ['Environment=ANYTHING=S3cr3t', 0o600],
])('%s is in no output', async ([line, mode]) => {
  const results = await onFleet({ command: 'survey', specOf: specOfSections }, fleetOf(inUnit(line, mode), {}), {});
  const inventory = resolveInventory('a.json', '{version: 1, name: a, hosts: {w1: {}, w2: {}}}');
  const output = resultsAsJson('survey', results) + printedInventory(inventory, results);
  expect(output).toContain('(hidden)');
  expect(output).not.toContain('S3cr3t');
});

test("a clone that has kept another host's address is a difference", async () => {
  const hosts = fleetOf(...[1, 1, 3, 4, 5].map((n) => extraArgs(`--node-ip=10.0.0.${n}`)));
  expect(await differences(hosts)).toEqual(['kubelet.flags.node-ip w1,w2']);
});

test('a variable that only the running kubelet still has is a difference', async () => {
  const hosts = fleetOf({}, {}, variable('GOGC=50'));
  hosts[2].put({ [`${UNIT_DROP_INS}/site.conf`]: null });
  expect(await differences(hosts)).toEqual(['kubelet.unit.Service.Environment.GOGC w3']);
});

test('hosts that are given by their addresses get a valid inventory', async () => {
  const [result] = await onFleet({ command: 'survey', specOf: specOfSections }, fleetOf({}), {});
  const host = hostAt('ops@[2001:db8::1]:2222');
  const text = printedInventory({ name: '', hosts: [host] }, [{ ...result, name: host.name }]);
  expect(resolveInventory('printed.yaml', text).hosts.map(({ ssh }) => ssh)).toEqual([host.ssh]);
});
