import { expect, test } from 'vitest';
import { runId } from '../support/journal.ts';
import { config } from '../support/plans.ts';
import { connectionLost, onFleet, onHost, verdictOf, withoutWaiting } from '../support/scripted/commands.ts';
import { failure, ScriptedHost } from '../support/scripted/host.ts';

withoutWaiting();

const PODS = { ...config({ maxPods: 60 }), rollout: { batch: 2 } };
const fleetOf = (...names: string[]) => names.map((name) => new ScriptedHost(name));

test('the canary commits before any other host opens, and no batch is larger than declared', async () => {
  const hosts = fleetOf('a', 'b', 'c', 'd');
  const events = [];
  for (const host of hosts) {
    host.on(/^open_run/, () => void events.push(`+${host.name}`));
    host.on(/commit_run/, () => void events.push(`-${host.name}`));
  }
  expect((await onFleet('apply', hosts, PODS)).map(verdictOf)).toEqual(Array(4).fill('changed'));
  expect(events.join(' ')).toMatch(/^\+a -a \+[bc] \+[bc] -[bc] -[bc] \+d -d$/);
});

test('a canary that is undone spares the rest', async () => {
  const hosts = fleetOf('a', 'b', 'c');
  hosts[0].on(/restart_unit/, () => failure('Job failed'));
  expect((await onFleet('apply', hosts, PODS)).map(verdictOf)).toEqual([
    'rolled-back change-failed',
    'skipped',
    'skipped',
  ]);
  expect(hosts.slice(1).flatMap(({ writes }) => writes)).toEqual([]);
});

test('a host that cannot be reached, or has nothing to do, is no canary and stops nothing', async () => {
  const hosts = fleetOf('a', 'b', 'c');
  hosts[0].on(/./, () => Promise.reject(connectionLost()), Infinity);
  await onHost('apply', hosts[1], PODS);
  expect((await onFleet('apply', hosts, PODS)).map(verdictOf)).toEqual([
    'unreachable connection-lost',
    'ok',
    'changed',
  ]);
});

test('a rollback undoes the last run of the fleet, and not the last one of each host', async () => {
  const hosts = fleetOf('a', 'b');
  await onFleet('apply', hosts, PODS);
  await onHost('apply', hosts[1], config({ maxPods: 70 }));
  expect(await onFleet('rollback', hosts, {})).toMatchObject([
    { kind: 'rollback', status: 'ok', undone: [] },
    { kind: 'rollback', status: 'changed', undone: [runId(2)] },
  ]);
  expect(hosts.map(({ node }) => node.kubelet.process.config.maxPods)).toEqual([60, 60]);
});

test('the progress names the canary and each batch', async () => {
  const titles = new Set();
  await onFleet('apply', fleetOf('a', 'b', 'c', 'd'), PODS, { onProgress: ({ batch }) => batch && titles.add(batch) });
  expect([...titles]).toEqual([
    'The canary is a. 3 hosts wait.',
    'Batch 1 is b, c. 1 host waits.',
    'Batch 2 is d. No host is left.',
  ]);
});

test('the progress says why there is a second canary', async () => {
  const [titles, hosts] = [new Set(), fleetOf('a', 'b')];
  await onHost('apply', hosts[1], config({ podPidsLimit: 9000 }));
  await onFleet('apply', hosts, PODS, { onProgress: ({ batch }) => batch && titles.add(batch) });
  expect([...titles].at(-1)).toBe('The canary for a different plan is b. No host is left.');
});

test('a rollback after a run that was undone names both runs', async () => {
  const host = new ScriptedHost();
  await onHost('apply', host, PODS);
  await onHost(
    'apply',
    host.on(/restart_unit/, () => failure('Job failed')),
    config({ maxPods: 70 }),
  );
  const { findings } = await onHost({ command: 'rollback', dryRun: true }, host, {});
  expect(findings[0].remedy).toMatch(new RegExp(`meant to undo ${runId(2)},.* bring ${runId(1)} back`));
});

test('a dry run of a rollback plans it on each host, and writes nothing', async () => {
  const hosts = fleetOf('a', 'b');
  await onFleet({ command: 'apply' }, hosts.slice(0, 1), PODS);
  const written = hosts.flatMap(({ writes }) => writes);
  const [a, b] = await onFleet({ command: 'rollback', dryRun: true }, hosts, PODS);
  expect(a).toMatchObject({ status: 'changed', undone: [], wouldUndo: [runId(1)] });
  expect(a.plan.removals).toEqual([{ key: 'kubelet.config.maxPods', was: 60, becomes: 110 }]);
  expect(b).toMatchObject({ status: 'ok', wouldUndo: [] });
  expect(hosts.flatMap(({ writes }) => writes)).toEqual(written);
});
