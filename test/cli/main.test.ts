// The program as a process. Each start costs most of a second, so commands.test.ts has the other cases.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { site } from './fixture.ts';

const MAIN = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url));

function provision(...words) {
  const env = { ...process.env, NO_COLOR: '1', FORCE_COLOR: undefined, SSH_AUTH_SOCK: undefined };
  return new Promise((resolve) => {
    execFile(process.execPath, ['--import', 'tsx', MAIN, ...words], { env }, (failure, stdout, stderr) =>
      resolve({ code: failure ? failure.code : 0, stdout, stderr }),
    );
  });
}

test('apply with cpuCFSQuotaPeriod: 100us exits 3 and contacts no host', async () => {
  const { file, connections } = await site('{cpuCFSQuotaPeriod: 100us}');
  const { code, stdout, stderr } = await provision('apply', file);
  expect([code, stdout, connections()]).toEqual([3, '', 0]);
  expect(stderr).toContain(`${file}:6:14: defaults.kubelet.config.cpuCFSQuotaPeriod`);
  expect(stderr).toContain('Did you mean 100ms?');
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('with 100ms it connects, to the hosts that every --limit leaves', async () => {
  const { file, connections } = await site('{cpuCFSQuotaPeriod: 100ms}');
  const { code, stdout } = await provision('apply', file, '--json', '--limit', '!node2', '--limit', 'workers');
  expect([code, connections()]).toEqual([1, 2]);
  expect(JSON.parse(stdout).hosts.map(({ name }) => name)).toEqual(['node1', 'node3']);
});

test('a host that is given in place of an inventory gets a word on --host', async () => {
  const { code, stderr } = await provision('doctor', 'no-such-node');
  expect([code, stderr]).toEqual([3, expect.stringContaining('--host no-such-node')]);
});

test.for([
  { words: ['apply', '--concurrency', '0'], said: 'It must be a whole number' },
  { words: ['rollback', '--to', '20261225T190950Z'], said: 'It must be a whole id from `provision history`' },
  { words: ['apply', '--to', '20261225T190950Z-3fa9'], said: "unknown option '--to'" },
  { words: ['doctor', '--kubernetes', 'next'], said: 'a version such as 1.35' },
  { words: ['check', '--fail-on', 'info'], said: 'Allowed choices are error, warning' },
  { words: ['check', '--node-condition'], said: '--node-condition needs --local' },
  { words: ['explain'], said: "missing required argument 'key'" },
])('bad usage exits 3: $words', async ({ words: [command, ...flags], said }) => {
  const { file, connections } = await site();
  const { code, stderr } = await provision(command, file, ...flags);
  expect([code, connections()]).toEqual([3, 0]);
  expect(stderr).toContain(said);
});

test('doctor --metrics-file names why a host could not be read', async () => {
  const { file } = await site();
  const { code } = await provision('doctor', file, '--limit', 'node1', '--metrics-file', `${file}.prom`);
  expect(code).toBe(1);
  expect(readFileSync(`${file}.prom`, 'utf8')).toMatch(/^provision_finding{host="node1",id=".+",severity="error"} 1$/m);
});

test('--help exits 0 and shows an example', async () => {
  expect(await provision('plan', '--help')).toMatchObject({ code: 0, stdout: expect.stringContaining('Example:') });
});
