import { describe, expect, test } from 'vitest';
import { Connector } from '../../src/transport/connector.ts';
import { startRelay } from '../lab/relay.ts';
import { containerNode, expectStatus } from '../lab/scenario.ts';

async function roundTrips(node, action) {
  // Long enough for a reply to be whole before the next question can reach the host.
  const relay = await startRelay(node.vm.port, 600);
  await action({ ...node.ssh, port: relay.port, hostKeyChecking: 'accept-new' }).finally(relay.close);
  return relay.turns;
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
