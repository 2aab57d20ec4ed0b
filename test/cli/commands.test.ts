import { expect, test, vi } from 'vitest';
import { runCommand } from '../../src/cli/commands.ts';
import { site } from './fixture.ts';

async function run(command, file, options = {}) {
  vi.stubEnv('NO_COLOR', '1');
  vi.stubEnv('SSH_AUTH_SOCK', '');
  const spies = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockReturnValue(true));
  try {
    const code = await runCommand(command, file, { concurrency: 2, ...options });
    const [stdout, stderr] = spies.map(({ mock }) => mock.calls.map(([text]) => text).join(''));
    return { code, stdout, stderr };
  } finally {
    for (const spy of spies) spy.mockRestore();
    vi.unstubAllEnvs();
  }
}

test('validate lists the hosts and contacts none', async () => {
  const { file, port, connections } = await site();
  const { code, stdout, stderr } = await run('validate', file);
  expect([code, stderr, connections()]).toEqual([0, '', 0]);
  expect(stdout).toContain(`node2  ops@127.0.0.1:${port}  1 setting  workers\n`);
  expect(stdout).toContain('test is valid: 3 hosts');
});

test('validate --json --limit prints one document', async () => {
  const { file, port } = await site();
  expect(JSON.parse((await run('validate', file, { json: true, limit: 'node2' })).stdout)).toEqual({
    version: 1,
    command: 'validate',
    name: 'test',
    hosts: [{ name: 'node2', groups: ['workers'], ssh: { host: '127.0.0.1', port, user: 'ops' } }],
  });
});

test.each(['plan', 'check'])('%s --json reports each unreachable host in order, and exits 1', async (command) => {
  const { file, connections } = await site();
  const { code, stdout, stderr } = await run(command, file, { json: true, verbose: true, limit: 'node3,node1' });
  const unreachable = { status: 'unreachable', findings: [{ id: 'connection-failed', severity: 'error' }] };
  expect([code, connections()]).toEqual([1, 2]);
  expect(JSON.parse(stdout)).toMatchObject({
    command,
    hosts: ['node1', 'node3'].map((name) => ({ name, ...unreachable })),
  });
  expect(stderr).toContain('node3: reading');
});

test('a bad inventory is one JSON document too', async () => {
  const { file } = await site('{maxPod: 60}');
  const { code, stdout } = await run('check', file, { json: true });
  expect(code).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject({ hosts: [], errors: [{ file, line: 6, remedy: 'Did you mean maxPods?' }] });
});

test('a slip in --limit contacts no host', async () => {
  const { file, connections } = await site();
  const { code, stdout, stderr } = await run('apply', file, { limit: 'node1,wokers' });
  expect([code, stdout, connections()]).toEqual([3, '', 0]);
  expect(stderr).toContain('Did you mean workers?');
});

test.each([
  ['a missing file', (file) => `${file}.missing`],
  ['a folder', (file) => file.replace(/[^/]+$/, '')],
])('%s exits 3 and is named', async (_, pathFrom) => {
  const path = pathFrom((await site()).file);
  expect(await run('validate', path)).toMatchObject({ code: 3, stderr: expect.stringContaining(`${path}: cannot be`) });
});
