// With SAMPLE set, only the changes in `SAMPLED` are tried.
import { afterEach, beforeAll, expect, test } from 'vitest';
import { OF_THE_KUBELET, OF_THE_REST } from './harmful-changes.ts';
import {
  acceptsLogin,
  expectEnd,
  ids,
  journals,
  objects,
  runningPods,
  settle,
  sharedCluster,
  unhealthyNodes,
} from './judge.ts';

/** One that the gate foresees, and one that only the node's health shows. Both are quick, and no race decides them. */
const SAMPLED = ['a label that the kubelet forbids', 'sshd denies the operator'];
const CHANGES = Object.entries({ ...OF_THE_KUBELET, ...OF_THE_REST }).filter(
  ([name]) => !process.env.SAMPLE || SAMPLED.includes(name),
);

const cluster = sharedCluster('1.34.3', ['w1', 'w2']);

function run(words, { declare, only }, more = {}) {
  // After an outage of the control plane, 75 seconds are not always enough for the Node to be Ready again.
  const defaults = { timeouts: only === 'cp1' ? {} : { verify: '75s' }, ...more };
  return only
    ? cluster().provision([...words, '--limit', only], defaults, { [only]: declare })
    : cluster().provision(words, { ...defaults, ...declare });
}

/** The names of the nodes on which `action` opened a run. */
async function touchedBy(action) {
  const before = await journals(cluster());
  const report = await action();
  const after = await journals(cluster());
  return { report, touched: cluster().names.filter((name) => after[name] !== before[name]) };
}

/** A mirror pod's status lags after an outage of the API server, so the pods are those of the workload. */
async function expectStopped(change) {
  const pods = await runningPods(cluster(), '--selector=app');
  for (const command of ['plan', 'apply']) {
    const { report, touched } = await touchedBy(() => run([command], change));
    expect(ids(report.hosts[change.only ?? 'w1']), report.output).toContain(change.foreseen);
    expect(touched).toEqual([]);
    if (command === 'apply') expect(report.exitCode).not.toBe(0);
  }
  expect(await runningPods(cluster(), '--selector=app')).toEqual(pods);
}

async function expectUndone(change) {
  const { foreseen, behindThat = foreseen, noticed, repair, only: first = 'w1' } = change;
  const files = await cluster().node(first).files();
  const [flags, waive] = foreseen ? [['--disrupt'], { [foreseen]: 'forced', [behindThat]: 'forced' }] : [[], {}];
  const { report, touched } = await touchedBy(() => run(['apply', ...flags], change, { waive }));
  const host = report.hosts[first];
  console.log(`${host.status} over ${ids({ findings: host.findings.filter(({ severity }) => severity === 'error') })}`);
  if (repair) await cluster().sh(first, repair);
  await cluster().importImages(first);
  expect([host.status, report.exitCode, touched], report.output).toEqual([
    repair ? 'failed' : 'rolled-back',
    1,
    [first],
  ]);
  expect(
    noticed.filter((id) => ids(host).includes(id)),
    report.output,
  ).not.toEqual([]);
  expect(await cluster().node(first).files()).toBe(files);
  expect(await acceptsLogin(cluster(), first)).toBe(true);
  // After an outage of the API server, the other nodes report again in their own time.
  if (!repair) expect(await unhealthyNodes(cluster())).not.toContain(first);
}

/** On one node, where the operator has asked for it, or where it only warns. It is rolled back afterwards. */
async function expectWell(change) {
  const { foreseen, warned, only = 'w1' } = change;
  const waive = foreseen && foreseen !== 'needs-disrupt' ? { [foreseen]: 'forced' } : {};
  const report = await run(['apply', ...(foreseen ? ['--disrupt'] : [])], { ...change, only }, { waive });
  try {
    expect([report.hosts[only].status, await unhealthyNodes(cluster())], report.output).toEqual(['changed', []]);
    if (warned) expect(ids(report.hosts[only])).toContain(warned);
  } finally {
    if (report.exitCode === 0) {
      const back = await run(['rollback', '--disrupt'], { declare: {}, only });
      expect(back.hosts[only].status, back.output).toBe('changed');
    }
  }
}

beforeAll(() => settle(cluster()));
afterEach(() => settle(cluster()));

test.for(CHANGES)('%s', async ([, change]) => {
  if (change.foreseen) await expectStopped(change);
  await (change.noticed ? expectUndone : expectWell)(change);
});

test('a drain lets such a change through, and no pod fails', async () => {
  const rollout = { drain: true, kubeconfig: cluster().kubeconfig };
  const change = { declare: { kubelet: { config: { maxPods: 2 } } }, only: 'w2' };
  await expectEnd(run(['apply'], change, { rollout }), ['changed'], 0);
  const pods = await objects(cluster(), 'pods', '--selector=app=web');
  expect(pods.map(({ spec, status }) => `${spec.nodeName} ${status.phase}`)).toEqual(Array(4).fill('w1 Running'));
  expect(await unhealthyNodes(cluster())).toEqual([]);
  await expectEnd(run(['rollback'], change, { rollout }), ['changed'], 0);
});
