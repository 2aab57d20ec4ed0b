import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LabNode } from '../lab/node.ts';
import { startProvision, withInventory } from '../lab/provision.ts';

/** Either way, a batch is two hosts. */
const [SIZE, ROLLOUT] = process.env.SAMPLE ? [6, { batch: '34%' }] : [20, undefined];
const TTL = 'net.ipv4.ip_default_ttl';
const nodes = [];
const onAll = (script) => pLimit(4).map(nodes, (node) => node.vm.sh(script));

async function run(
  command,
  defaults,
  hosts = Object.fromEntries(nodes.map(({ ssh }, index) => [`node${index}`, { ssh }])),
) {
  const { stdout, exitCode } = await withInventory(
    { defaults: { timeouts: { connect: '2m' }, rollout: ROLLOUT, ...defaults }, hosts },
    (file) => startProvision([command, file, '--json'].flat()),
  );
  return { exitCode, hosts: JSON.parse(stdout).hosts };
}

const statuses = ({ hosts }) => hosts.map(({ status }) => status);

describe(`a fleet of ${SIZE}`, { timeout: 900_000 }, () => {
  beforeAll(async () => {
    await pLimit(2).map(Array(SIZE).fill(), async () => nodes.push(await LabNode.inContainer()));
    await Promise.all(nodes.slice(0, 2).map((node) => node.vm.sh('mkdir -p /var/lib/etcd/member')));
  }, 900_000);
  afterAll(() => pLimit(4).map(nodes, (node) => node.destroy()));

  test('a bad change touches only the canary, which is a worker, and is rolled back', async () => {
    const result = await run('apply', {
      kernel: { sysctl: { [TTL]: 1 } },
      verify: { commands: [`test "$(sysctl -n ${TTL})" -gt 9`] },
    });
    const butForThird = (third, others) => nodes.map((_, index) => (index === 2 ? third : others));
    expect([statuses(result), result.exitCode]).toEqual([butForThird('rolled-back', 'skipped'), 1]);
    expect(
      await onAll(`sysctl -n ${TTL}; cat /var/lib/provision/latest/status 2>/dev/null || ! test -e /var/lib/provision`),
    ).toEqual(butForThird('64\nundone', '64'));
  });

  test('a good one goes to one, then to a batch at a time, and to the control plane one by one, last', async () => {
    const result = await run('apply', {
      kernel: { sysctl: { [TTL]: 70 } },
      verify: { commands: ['date +%s.%N >/run/span; sleep 3; date +%s.%N >>/run/span'] },
    });
    expect(statuses(result)).toEqual(nodes.map(() => 'changed'));
    const spans = (await onAll('cat /run/span')).map((text) => text.split('\n').map(Number));
    const company = spans.map(([from, to]) => spans.filter(([start, end]) => start < to && end > from).length);
    expect([company.slice(0, 3), Math.max(...company)]).toEqual([[1, 1, 1], 2]);
    expect(spans[0][0]).toBeGreaterThan(Math.max(...spans.slice(2).flat()));
  });

  test('check writes the metrics of all, and tells the one that has drifted', async () => {
    await nodes[5].vm.sh(`sysctl ${TTL}=64`);
    const file = join(nodes[0].vm.folder, 'fleet.prom');
    const { exitCode } = await run(['check', '--metrics-file', file], { kernel: { sysctl: { [TTL]: 70 } } });
    const series = readFileSync(file, 'utf8')
      .split('\n')
      .filter((line) => line.startsWith('provision_drifted_settings'));
    expect([exitCode, series.length, series.filter((line) => !line.endsWith(' 0'))]).toEqual([
      2,
      SIZE,
      [expect.stringContaining('"node5"')],
    ]);
  });

  test('two names for one machine are refused, and the others go on', async () => {
    const [first, second] = nodes.slice(2);
    const hosts = { a: { ssh: first.ssh }, alias: { ssh: { ...first.ssh, user: 'root' } }, b: { ssh: second.ssh } };
    const result = await run('apply', { kernel: { sysctl: { [TTL]: 80 } } }, hosts);
    expect(result.hosts.map(({ status, findings }) => findings[0]?.id ?? status)).toEqual([
      'same-machine',
      'same-machine',
      'changed',
    ]);
    expect(await Promise.all([first, second].map((node) => node.vm.sh(`sysctl -n ${TTL}`)))).toEqual(['70', '80']);
  });
});
