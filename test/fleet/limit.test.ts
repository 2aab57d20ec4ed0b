import { expect, test } from 'vitest';
import { selectHosts } from '../../src/fleet/limit.ts';
import { UsageError } from '../../src/model/usage-error.ts';

const HOSTS = [
  { name: 'cp1', groups: ['control-plane'] },
  { name: 'node1', groups: ['workers'] },
  { name: 'node2', groups: ['workers', 'gpu'] },
  { name: 'node10', groups: ['workers'] },
];

test.each([
  ['node1', 'node1'],
  ['workers', 'node1 node2 node10'],
  ['node?', 'node1 node2'],
  ['control*', 'cp1'],
  ['gpu, node2, cp1', 'cp1 node2'],
  ['!workers', 'cp1'],
  ['workers,!gpu', 'node1 node10'],
  ['!gpu,workers', 'node1 node10'],
])('--limit %s selects %s', (limit, names) => {
  expect(selectHosts(HOSTS, limit).map(({ name }) => name)).toEqual(names.split(' '));
});

test.each([
  ['wokers', 'Did you mean workers?'],
  ['cp1,missing', '"missing" matches no host'],
  ['workers,!gpus', 'Did you mean gpu?'],
  ['node.', '"node." matches no host'],
  // An unset shell variable must not select the whole fleet.
  ['', '"" matches no host'],
  ['!', '"" matches no host'],
  ['gpu,!workers', 'leaves no host'],
])('--limit %j is an error', (limit, message) => {
  expect(() => selectHosts(HOSTS, limit)).toThrow(UsageError);
  expect(() => selectHosts(HOSTS, limit)).toThrow(message);
});
