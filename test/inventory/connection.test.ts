import { expect, test } from 'vitest';
import { hostAt } from '../../src/inventory/connection.ts';

test.for([
  ['ops@node7', { host: 'node7', port: undefined, user: 'ops' }],
  ['root@192.0.2.1:2222', { host: '192.0.2.1', port: 2222, user: 'root' }],
  ['a@example.net@[2001:db8::1]:23', { host: '2001:db8::1', port: 23, user: 'a@example.net' }],
])('--host %s', ([address, ssh]) => {
  expect(hostAt(address).ssh).toMatchObject(ssh);
});

test.for(['', 'ops@', 'node:0', 'node:65536', 'node:ssh', '2001:db8::1', '-oProxyCommand=x', 'a b'])(
  '--host %j is refused',
  (address) => {
    expect(hostAt(address)).toBeUndefined();
  },
);
