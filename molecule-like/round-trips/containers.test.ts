import { describe, expect, test } from 'vitest';
import { roundTripsOf } from '../lab/round-trips.ts';
import { containerNode, expectStatus } from '../lab/scenario.ts';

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
      const trips = await roundTripsOf(node(), (ssh) =>
        expectStatus(node().provision(command, { ...declared, ssh }), 'ok', 0),
      );
      expect(trips).toBeGreaterThan(0);
      expect(trips).toBeLessThanOrEqual(4);
    },
  );
});
