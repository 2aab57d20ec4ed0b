import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Connector } from '../../src/transport/connector.ts';
import { containerNode, expectStatus } from '../lab/scenario.ts';

const ONE_WAY_MS = 50;

/** A relay with a delay, which counts each time that the client speaks after the host has. */
async function roundTrips(node, action) {
  let [turns, hostSpoke] = [0, true];
  const server = createServer((client) => {
    const host = connect(node.vm.port, '127.0.0.1');
    const pass = (from, to, note) =>
      from
        .on('data', (chunk) => setTimeout(() => note() || to.write(chunk), ONE_WAY_MS))
        .on('error', () => {})
        .on('close', () => to.destroy());
    pass(client, host, () => {
      turns += Number(hostSpoke);
      hostSpoke = false;
    });
    pass(host, client, () => {
      hostSpoke = true;
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  await action({ ...node.ssh, port: server.address().port, hostKeyChecking: 'accept-new' });
  return turns;
}

const many = (entry) => Object.fromEntries(Array.from({ length: 30 }, (_, index) => entry(index)));

describe('an unchanged host', () => {
  const node = containerNode();
  const declared = {
    cgroup: { driver: 'systemd' },
    swap: false,
    kernel: { sysctl: { 'net.ipv4.ip_forward': 1, 'net.ipv4.ip_default_ttl': 70 } },
    kubelet: {
      config: { maxPods: 60, shutdownGracePeriod: '5m' },
      flags: { v: 2 },
      unit: { Service: { LimitNOFILE: 65536 } },
    },
    files: many((index) => [`/etc/site/${index}/a.conf`, { content: `${index}\n`, owner: 'ops', restart: ['ssh'] }]),
  };

  test('prepare', () => expectStatus(node().provision('apply', declared), 'changed', 0));

  test.for(['check', 'apply'])(
    'costs %s at most four round trips more than a login that runs one command',
    async (command) => {
      const login = await roundTrips(node(), async (ssh) => (await new Connector().connect(ssh, 30_000)).close());
      const whole = await roundTrips(node(), (ssh) =>
        expectStatus(node().provision(command, { ...declared, ssh }), 'ok', 0),
      );
      expect(whole - login).toBeGreaterThan(0);
      expect(whole - login).toBeLessThanOrEqual(4);
    },
  );
});
