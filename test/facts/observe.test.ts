import { describe, expect, test } from 'vitest';
import { hasParts } from '../../src/facts/facts.ts';
import { observe } from '../../src/facts/observe.ts';
import { PARTS } from '../../src/facts/parts.ts';
import { Reader } from '../../src/facts/reader.ts';
import { resolveUnit } from '../../src/facts/systemd/unit.ts';
import { propose } from '../../src/plan/propose.ts';
import { DIRECTORY, fileTree, lines } from '../support/files.ts';
import { extraArgs, UNIT_DROP_INS } from '../support/kubeadm.ts';
import { withLive } from '../support/node.ts';
import { config, ids, kinds } from '../support/plans.ts';
import { onHost, verdictOf } from '../support/scripted/commands.ts';
import { failure, ScriptedHost } from '../support/scripted/host.ts';

const snapshotOf = (host: ScriptedHost) => observe(new Reader(host.connect()), { needs: [] });

describe('facts that have left the function that got them', () => {
  const host = new ScriptedHost('node1', { files: { '/etc/motd': 'hello\n', '/etc/issue': 'Debian\n' } });

  test('still have what was read, and throw on anything else', async () => {
    const { files, questions } = await (await snapshotOf(host)).evaluate(
      (facts) => facts.files.read('/etc/motd') && facts,
    );
    expect(files.read('/etc/motd')).toBe('hello\n');
    expect(() => files.read('/etc/issue')).toThrow('/etc/issue was never read');
    expect(() => files.list('/srv')).toThrow('/srv was never read');
    expect(() => questions.ask('getent', 'secret')).toThrow(/^the answer of getent was never read/);
  });

  test('get nothing that a later function has worked out while it still missed files', async () => {
    const node = await snapshotOf(host);
    const { files } = await node.evaluate((facts) => facts);
    host.put({ '/etc/systemd/system/other.service': '[Unit]\n' });
    await node.evaluate((facts) => resolveUnit(facts.files, 'other.service'));
    expect(resolveUnit(files, 'other.service').unloadable).toBeUndefined();
  });

  test('are not needed: a snapshot fetches what a later function lacks, and keeps what it has', async () => {
    const node = await snapshotOf(host);
    await node.evaluate(({ files }) => files.read('/etc/motd'));
    host.put({ '/etc/motd': 'edited\n' });
    expect(await node.evaluate(({ files }) => [files.read('/etc/motd'), files.read('/etc/issue')])).toEqual([
      'hello\n',
      'Debian\n',
    ]);
  });
});

describe.for([
  {
    name: 'a wrapper for its kubelet',
    files: { [`${UNIT_DROP_INS}/20-a.conf`]: lines('[Service]', 'ExecStart=', 'ExecStart=/opt/start') },
    has: ['containerd'],
    reason: 'unsupported-node',
  },
  {
    name: 'the socket of a CRI-O that is gone',
    files: extraArgs('--container-runtime-endpoint=unix:///run/crio/crio.sock'),
    has: ['kubelet'],
    reason: 'unsupported-node',
  },
  {
    name: 'neither binary',
    files: { '/usr/bin/kubelet': null, '/usr/bin/containerd': null },
    has: [],
    reason: 'daemon-missing',
  },
])('a node with $name', ({ files, has, reason }) => {
  const host = new ScriptedHost('node1', { files: { '/proc/sys/vm/swappiness': '60\n', '/etc/sysctl.d': DIRECTORY } });
  const disk = { ...host.node.disk, ...files };
  // The model's own daemons need both parts, so only its disk changes.
  host.node = { ...host.node, disk, files: fileTree(disk) };
  const SYSCTL = { kernel: { sysctl: { 'vm.swappiness': 1 } } };
  const proposed = async (spec) => (await snapshotOf(host)).evaluate((facts) => propose('production', spec, facts, {}));

  test('has the other parts', async () => {
    expect(await (await snapshotOf(host)).evaluate((facts) => PARTS.filter((part) => hasParts(facts, [part])))).toEqual(
      has,
    );
  });

  test('gets a plan from a step that needs neither', async () => {
    const { status, plan } = await proposed(SYSCTL);
    expect([status, ...kinds(plan.actions)]).toEqual(['changed', 'set-sysctl']);
  });

  test('is refused by a step that needs what it lacks', async () => {
    expect(ids(await proposed(config({ maxPods: 60 })).catch((refusal) => refusal))).toEqual([reason]);
  });

  test('is refused by commands, since it lacks that part by a fault', async () => {
    expect(verdictOf(await onHost('apply', host, SYSCTL))).toBe(`refused ${reason}`);
  });
});

test('what systemd says of one daemon is reported before what is wrong with the binary of the other', async () => {
  const host = new ScriptedHost('node1', { files: { '/usr/bin/kubelet': null } });
  host.node = withLive(host.node, { system: { containerd: { ...host.node.system.containerd, loadState: 'masked' } } });
  expect(verdictOf(await onHost('check', host, {}))).toBe('refused daemon-masked');
});

test('a curl without HTTP/2 is named, and containerd is not blamed', async () => {
  const said = "curl: option --http2-prior-knowledge: the installed libcurl version doesn't support this";
  const host = new ScriptedHost().on(/^cri_status /, () => failure(said, 2), Infinity);
  const result = await onHost('check', host, config({ maxPods: 110 }));
  expect([verdictOf(result), result.findings[0].message]).toEqual([
    'refused program-missing',
    expect.stringContaining(said),
  ]);
});
