import { expect, test } from 'vitest';
import { reachOf } from '../../src/facts/kernel/routes.ts';
import { fileTree, lines } from '../support/files.ts';

const v4 = (mask) => `eth0\t0002000A\t00000000\t0001\t0\t0\t0\t${mask}\t0\t0\t0`;
const v6 = (start, length, device = 'eth0') =>
  `${start.padEnd(32, '0')} ${length} ${'0'.repeat(32)} 00 ${'0'.repeat(32)} 00000100 00000001 00000000 00000001 ${device}`;

test.for([
  [[], [v6('', '00', 'lo'), v6('fe80', '40'), v6('ff00', '08')], 0],
  [[v4('00FFFFFF')], [], 1],
  [[], [v6('20010db8', '40')], 1],
  [[v4('00FFFFFF'), v4('00000000')], [], 2],
  [[], [v6('', '00')], 2],
])('routes %j and %j reach %i', ([four, six, reach]) => {
  const files = fileTree({
    '/proc/net/route': lines('Iface Destination', ...four),
    '/proc/net/ipv6_route': lines(...six),
  });
  expect(reachOf(files)).toBe(reach);
});
