// What counts as worse, between two readings of a node.
import { describe, expect, test } from 'vitest';
import { clusterPodsOf } from '../../src/facts/cluster/pods.ts';
import { recovered, staysHealthy } from '../../src/run/health/no-worse.ts';
import { newFaults, newHarms, readHealth } from '../../src/run/health/reading.ts';
import { API_SERVER_DOWN, CONTROL_PLANE, clusterAnswers, etcdAnswers, MACHINE, reply } from '../support/cluster.ts';
import { bootNode, withLive } from '../support/node.ts';
import { plan } from '../support/results.ts';

const node = ({ programs, files, ...cluster } = {}) =>
  bootNode({ files, programs: { ...MACHINE.programs, ...clusterAnswers({ pods: [], ...cluster }), ...programs } });
const idsOf = (findings) => findings.map(({ id }) => id);
const NOTHING = { spec: {}, staysUp: [], unmet: () => [] };

const GONE = { sandbox: false, inCluster: false };
const EVICTED = { sandbox: false, ready: false, status: { phase: 'Failed', reason: 'Evicted' } };
const JOB = { spec: { restartPolicy: 'Never' } };
const OF_DAEMON_SET = { metadata: { ownerReferences: [{ kind: 'DaemonSet', uid: 'agents' }] } };
const endedWith = (exitCode, restartCount, finishedAt = '2026-01-01T00:00:09Z') => {
  const terminated = { exitCode, startedAt: '2026-01-01T00:00:00Z', finishedAt };
  return { restarts: restartCount, status: { containerStatuses: [{ restartCount, lastState: { terminated } }] } };
};

// biome-ignore format: a table
test.for([
  ['is as it was', {}, {}, undefined],
  ['is evicted', {}, EVICTED, 'failed'],
  ['is no longer ready', {}, { ready: false }, 'unready'],
  ['is stopped, and still wanted', {}, { sandbox: false }, 'unready'],
  ['has a new sandbox', {}, { sandbox: 'other' }, 'restarted'],
  ['was killed', {}, endedWith(137, 1), 'restarted'],
  ['crashed once by itself', {}, endedWith(1, 1), undefined],
  ['crashed once by a segfault', {}, endedWith(139, 1), undefined],
  ['had only been killed', endedWith(137, 4), endedWith(137, 5), 'restarted'],
  ['kept failing its liveness probe', { ...endedWith(137, 4), container: { livenessProbe: {} } }, endedWith(137, 5), undefined],
  ['had only been made anew', { ...endedWith(0, 4), sandboxRestarts: 4 }, endedWith(137, 5), 'restarted'],
  ['had only been through reboots', endedWith(255, 4, '2026-02-01T00:00:00Z'), { ready: false }, 'unready'],
  ["is a DaemonSet's, which rolls", OF_DAEMON_SET, { uid: 'new', sandbox: false, ready: false }, undefined],
  ["is a DaemonSet's, whose successor is turned away too", OF_DAEMON_SET, { uid: 'new', ...EVICTED }, 'failed'],
  ['keeps crashing from now on', {}, endedWith(1, 2), 'restarted'],
  ['was deleted', {}, GONE, undefined],
  ['is being deleted', {}, { ready: false, metadata: { deletionTimestamp: 'now' } }, undefined],
  ['was not ready before', { ready: false }, EVICTED, undefined],
  ['was between two crashes', endedWith(1, 4), { ...endedWith(1, 5), ready: false }, undefined],
  ["is a Job's, and has finished", JOB, { sandbox: false, ready: false, status: { phase: 'Succeeded' } }, undefined],
  ["is a Job's, and has failed by itself", JOB, { sandbox: false, ready: false, status: { phase: 'Failed' } }, undefined],
  ["is a Job's, and is evicted", JOB, EVICTED, 'failed'],
  ['is static, and gone', { static: true }, GONE, 'unready'],
  ['is static, and made anew', { static: true }, { uid: 'new', sandbox: 'new' }, 'restarted'],
])('a pod that %s', ([, before, after, kind]) => {
  const health = readHealth(node({ pods: [{ name: 'a', ...before }] }));
  expect(newHarms(health, node({ pods: [{ name: 'a', ...before, ...after }] }))[0]?.kind).toBe(kind);
});

test.for([
  [{}, EVICTED, 'restarted', undefined],
  [{ static: true }, { sandbox: 'new' }, 'restarted', undefined],
  [{ static: true }, GONE, 'restarted', 'unready'],
  [{ static: true }, GONE, 'removed', undefined],
  [{ static: true }, { uid: 'new', restarts: 2, createdAt: 0 }, 'replaced', 'unready'],
  [{ static: true }, { uid: 'new' }, 'replaced', undefined],
  [OF_DAEMON_SET, { ready: false }, 'restarted', 'unready'],
  [OF_DAEMON_SET, { uid: 'new', sandbox: 'new' }, 'restarted', undefined],
  [OF_DAEMON_SET, GONE, 'restarted', undefined],
])('a pod %j that becomes %j, where the plan said %s', ([before, after, fate, kind]) => {
  const health = readHealth(node({ pods: [{ name: 'a', ...before }] }));
  const now = node({ pods: [{ name: 'a', ...before, ...after }] });
  expect(newHarms(health, now, [{ uid: 'a', fate }])[0]?.kind).toBe(kind);
});

const controlPlane = (cp1) => ({ files: CONTROL_PLANE, programs: etcdAnswers({ cp1 }) });

// biome-ignore format: a table
test.for([
  [{}, { conditions: { Ready: 'False' } }, ['node-not-ready']],
  [{}, { conditions: { PIDPressure: 'True' } }, ['node-under-pressure']],
  [{}, { programs: API_SERVER_DOWN }, ['cluster-not-checked']],
  [{ pods: [{ name: 'a' }] }, { programs: { 'kube_get .*/pods': reply({}, 429) } }, ['cluster-not-checked']],
  [controlPlane(true), controlPlane(false), ['etcd-member-down']],
  [controlPlane(true), {}, ['etcd-member-down', 'api-server-down']],
  [{ conditions: { Ready: 'False' } }, { conditions: { Ready: 'Unknown' } }, []],
  [{ conditions: { DiskPressure: 'True' } }, { conditions: { DiskPressure: 'True' } }, []],
  [{ programs: API_SERVER_DOWN }, { conditions: { Ready: 'False' } }, []],
  [controlPlane(false), controlPlane(false), []],
])('what is worse in a node (%#)', ([before, after, expected]) => {
  expect(idsOf(newFaults(readHealth(node(before)), node(after)))).toEqual(expected);
});

describe('the last reading', () => {
  const last = staysHealthy(NOTHING, readHealth(node()), plan({}), 'first');
  const restarted = (upFor, renewTime) => {
    const one = node({ renewTime });
    const kubelet = { ...one.system.kubelet, invocation: 'new', startedAtUptime: 100 };
    return withLive(one, { system: { kubelet, uptime: 100 + upFor } });
  };

  test('waits until a restarted kubelet has looked for pressure', () => {
    expect([restarted(10), restarted(30), node()].map(last.tooEarly)).toEqual([true, false, false]);
  });

  test('wants a Lease that is renewed after the verify', () => {
    expect(['first', 'second'].map((time) => idsOf(last.unmet(restarted(30, time))))).toEqual([
      ['lease-not-renewed'],
      [],
    ]);
  });

  test('only names the pods that stopped, where the cluster cannot be asked', () => {
    const [before, after] = [[{ name: 'a' }], []].map((pods) => node({ pods, programs: API_SERVER_DOWN }));
    const blind = staysHealthy(NOTHING, readHealth(before), plan({}));
    expect([blind.unmet(after), idsOf(blind.remarks(after))]).toEqual([[], ['pods-stopped']]);
  });
});

test('an undo names the pods that it could not revive, and does not fail over them', () => {
  const undone = recovered(NOTHING, readHealth(node({ pods: [{ name: 'a' }, { name: 'b' }] })), plan({}));
  const after = node({ pods: [{ name: 'a', ...EVICTED }, { name: 'b' }] });
  expect(undone.unmet(after)).toEqual([]);
  expect(undone.remarks(after)).toMatchObject([
    { id: 'pods-not-revived', evidence: ['default/a has failed: Evicted'] },
  ]);
});

const cpu = (amount, more) => ({ resources: { requests: { cpu: amount } }, ...more });
const SIDECAR = { restartPolicy: 'Always' };

test.for([
  [{ containers: [cpu('1'), cpu('500m')] }, 1.5],
  [{ containers: [cpu('1')], initContainers: [cpu('3'), cpu('2')] }, 3],
  [{ containers: [cpu('1')], initContainers: [cpu('1', SIDECAR), cpu('2')] }, 3],
  [{ containers: [cpu('1')], initContainers: [cpu('2'), cpu('2', SIDECAR)] }, 3],
  [{ containers: [cpu('1')], overhead: { cpu: '250m' } }, 1.25],
  [{ containers: [cpu('1')], ...cpu('4') }, 4],
])('%j requests %d CPUs', ([spec, expected]) => {
  expect(clusterPodsOf(node({ pods: [{ name: 'a', spec }] }))[0].requests.cpu).toBe(expected);
});

// biome-ignore format: a table
test.for([
  ['has lost the room for one more pod', { pods: '110' }, { pods: '1' }, GONE, 'unready'],
  ['has lost the CPU that it requests', { cpu: '4' }, { cpu: '500m' }, GONE, 'unready'],
  ['has shrunk, and still has room', { pods: '110', cpu: '4' }, { pods: '2', cpu: '1' }, GONE, undefined],
  ['was as small before', { pods: '1' }, { pods: '1' }, GONE, undefined],
  ['has shrunk, and runs its next pod', { pods: '110' }, { pods: '1' }, { uid: 'new', sandbox: 'new' }, undefined],
])("a DaemonSet's pod has gone from a node that %s", ([, earlier, now, after, kind]) => {
  const agent = { name: 'a', ...OF_DAEMON_SET, container: { resources: { requests: { cpu: '600m' } } } };
  const health = readHealth(node({ pods: [agent, { name: 'b' }], allocatable: earlier }));
  const facts = node({ pods: [{ ...agent, ...after }, { name: 'b' }], allocatable: now });
  for (const announced of [[], [{ uid: 'a', name: 'default/a', fate: 'restarted' }]])
    expect(newHarms(health, facts, announced).map((harm) => harm.kind)).toEqual(kind ? [kind] : []);
});

// biome-ignore format: a table
test.for([
  ['too few pods', { pods: '110' }, { pods: '1' }, ['default/a', 'default/etcd']],
  ['too little CPU', { cpu: '4' }, { cpu: '1' }, ['default/a', 'default/etcd']],
  ['room for them, and not for the others', { pods: '110', cpu: '4' }, { pods: '2', cpu: '1200m' }, []],
  ['as little room as before', { pods: '1' }, { pods: '1' }, []],
])('the static pods and those of DaemonSets still run on a node that now has %s', ([, earlier, now, harmed]) => {
  const container = { resources: { requests: { cpu: '600m' } } };
  const pods = [
    { name: 'a', ...OF_DAEMON_SET, container },
    { name: 'b', container },
    { name: 'etcd', static: true, container },
  ];
  const harms = newHarms(readHealth(node({ pods, allocatable: earlier })), node({ pods, allocatable: now }));
  expect(harms.map(({ pod }) => pod.name)).toEqual(harmed);
});

test('requests that add up to exactly what is left fit', () => {
  const container = { resources: { requests: { cpu: '100m' } } };
  const pods = ['a', 'b', 'c'].map((name) => ({ name, static: true, container }));
  const health = readHealth(node({ pods, allocatable: { cpu: '4' } }));
  expect(newHarms(health, node({ pods, allocatable: { cpu: '300m' } }))).toEqual([]);
});

test('a static pod that the run has added takes room too', () => {
  const [old, added] = ['old', 'added'].map((name) => ({ name, static: true }));
  const health = readHealth(node({ pods: [old], allocatable: { pods: '110' } }));
  const harms = newHarms(health, node({ pods: [old, added], allocatable: { pods: '1' } }));
  expect(harms.map(({ pod }) => pod.name)).toEqual(['default/old']);
});
