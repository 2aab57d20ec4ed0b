import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { $ } from 'zx';

const ROOT = join(import.meta.dirname, '..', '..');
export const EXECUTABLE = join(ROOT, 'dist', 'provision');

/** Gives the SHA-256 that the build prints. */
export async function buildExecutable(): Promise<string> {
  return (await $({ cwd: ROOT })`npm run --silent build:executable`).stdout.slice(0, 64);
}

export interface ExecutableServer {
  port: number;
  requests: string[];
  close(): void;
}

/** It fails the first request, as a server may while a fleet boots. */
export async function serveExecutable(): Promise<ExecutableServer> {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    if (requests.push(request.url ?? '') === 1) return void response.writeHead(503).end();
    createReadStream(EXECUTABLE).pipe(response.writeHead(200, { 'Content-Length': statSync(EXECUTABLE).size }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, requests, close: () => server.close().closeAllConnections() };
}
