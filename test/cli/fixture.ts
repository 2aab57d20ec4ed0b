import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** An inventory of three hosts, all at a listener that counts each connection and hangs up. */
export async function site(config = '{maxPods: 60}') {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const folder = mkdtempSync(join(tmpdir(), 'provision-cli-'));
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  const file = join(folder, 'inventory.yaml');
  writeFileSync(
    file,
    `version: 1
name: test
defaults:
  ssh: {host: 127.0.0.1, port: ${port}, user: ops, identityFile: no-key, knownHostsFile: known_hosts}
  kubelet:
    config: ${config}
groups:
  workers: {hosts: ["node[1:3]"]}
`,
  );
  return { file, port, connections: () => connections };
}
