import { expect, test } from 'vitest';
import { dottedKey, sysctlPath, sysctlValue } from '../../src/formats/sysctl.ts';

test.for([
  ['vm.swappiness', 'vm.swappiness', 'vm/swappiness'],
  ['/vm/swappiness', 'vm.swappiness', 'vm/swappiness'],
  ['net/ipv4/conf/eth0.100/rp_filter', 'net.ipv4.conf.eth0/100.rp_filter', 'net/ipv4/conf/eth0.100/rp_filter'],
  ['net.ipv4.conf.eth0/100.rp_filter', 'net.ipv4.conf.eth0/100.rp_filter', 'net/ipv4/conf/eth0.100/rp_filter'],
])('%s is the key %s', ([written, key, path]) => {
  expect(dottedKey(written)).toBe(key);
  expect(sysctlPath(key)).toBe(`/proc/sys/${path}`);
});

test('values compare as text, whatever the space between their parts', () => {
  expect([0, '1024\t65000\n', ' 1024   65000'].map(sysctlValue)).toEqual(['0', '1024 65000', '1024 65000']);
});
