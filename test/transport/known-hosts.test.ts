import { describe, expect, test } from 'vitest';
import { fingerprint, keysFor, keyType, knownHostsName } from '../../src/transport/known-hosts.ts';

// The key, its fingerprint and the hashed names come from ssh-keygen.
const KEY = 'AAAAC3NzaC1lZDI1NTE5AAAAIOd7TuOPFLoTGmTcbUgjppgHO2dQP3ub1nNCasgKvAZY';
const FINGERPRINT = 'SHA256:2yTHYv5Aj3Y2rqEOo13xEcJFPb3PVGPT8g1bQjvaXVg';
const HASHED_NODE1 = '|1|MkifITLKIL+1MotHQHNDulW8b5U=|GbLC4fqCXNX38pFYvJeS7e3I+MM=';
const HASHED_NODE1_2222 = '|1|UTHNbP+2x/HkD2cnlvgSlWmzb2A=|Pf9GXwXbo3iTvyObwJEYSo4Mif0=';

test.each([
  ['Node1.Example', 22, 'node1.example'],
  ['Node1', 2222, '[node1]:2222'],
  ['::1', 22, '::1'],
  ['::1', 2222, '[::1]:2222'],
])('%s at port %i is recorded as %s', (host, port, name) => {
  expect(knownHostsName(host, port)).toBe(name);
});

test.each([
  ['node1', 'node1', true],
  ['NODE1', 'node1', true],
  ['node1', 'node10', false],
  ['node1', '[node1]:2222', false],
  ['[node1]:2222', '[node1]:2222', true],
  ['[node1]:2222', 'node1', false],
  ['[node1]:2222', 'n:2222', false],
  ['node0,node1,192.0.2.1', '192.0.2.1', true],
  ['192.0.2.1', '192.0.201', false],
  ['node?', 'node1', true],
  ['node?', 'node10', false],
  ['*.example', 'a.b.example', true],
  ['*.example', 'example', false],
  ['*', '[node1]:2222', true],
  ['node*,!node1', 'node2', true],
  ['node*,!node1', 'node1', false],
  ['!node1,node*', 'node1', false],
  ['!node1', 'node2', false],
  [HASHED_NODE1, 'node1', true],
  [HASHED_NODE1, 'node2', false],
  [HASHED_NODE1, '[node1]:2222', false],
  [HASHED_NODE1_2222, '[node1]:2222', true],
  ['|1|', 'node1', false],
  ['|1|?|?', 'node1', false],
])('whether %s matches %s: %s', (patterns, name, matches) => {
  expect(keysFor(name, 'file', `${patterns} ssh-ed25519 ${KEY}`)).toHaveLength(matches ? 1 : 0);
});

describe('a file', () => {
  test('gives every record of the host with its line, whatever the spacing', () => {
    const lines = ['# fleet', '', 'node1 ssh-rsa A a comment', 'node2 ssh-rsa B', ' @revoked\t*  ssh-ed25519\tC'];
    expect(keysFor('node1', 'hosts', lines.join('\r\n'))).toEqual([
      { type: 'ssh-rsa', key: 'A', revoked: false, file: 'hosts', line: 3 },
      { type: 'ssh-ed25519', key: 'C', revoked: true, file: 'hosts', line: 5 },
    ]);
  });

  test.each([
    '#old,node1 ssh-rsa A',
    '  # node1 ssh-rsa A',
    'node1',
    'node1 ssh-rsa',
    '@revoked',
    '@cert-authority node1 ssh-rsa A',
    '@revoke node1 ssh-rsa A',
    '@REVOKED node1 ssh-rsa A',
  ])('has no record in %j', (line) => {
    expect(keysFor('node1', 'hosts', line)).toEqual([]);
  });
});

test('a key is shown as ssh-keygen shows it', () => {
  const key = Buffer.from(KEY, 'base64');
  expect([keyType(key), fingerprint(key)]).toEqual(['ssh-ed25519', FINGERPRINT]);
});
