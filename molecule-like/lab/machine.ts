// What the lab needs from the machine that it runs on: a cache, root for a few steps, and packages.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { $ } from 'zx';

export const LAB = import.meta.dirname;

export const CACHE = process.env.PROVISION_LAB_CACHE ?? join(homedir(), '.cache', 'provision-lab');

/** Goes before a command that needs root. */
export const asRoot: string[] = process.getuid?.() === 0 ? [] : ['sudo'];

export function say(message: string): void {
  console.error(`lab: ${message}`);
}

export async function installPackages(purpose: string, packages: string[]): Promise<void> {
  const format = '--showformat=${Package} ${db:Status-Status}\n';
  const known = await $({ nothrow: true, quiet: true })`dpkg-query --show ${format} ${packages}`;
  const missing = packages.filter((name) => !known.lines().includes(`${name} installed`));
  if (missing.length === 0) return;
  say(`installing with apt-get, ${purpose}: ${missing.join(' ')}`);
  // One unreachable third-party source must not stop the install.
  await $({ nothrow: true, quiet: true })`${asRoot} apt-get update -qq`;
  await $`${asRoot} env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends ${missing}`;
}

/** A folder in the cache, built once. It gets its name only when the build is whole. */
export async function cached(name: string, build: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  const draft = `${folder}.draft`;
  if (existsSync(draft)) await $`${asRoot} rm -rf --one-file-system ${draft}`;
  await mkdir(draft, { recursive: true });
  await build(draft);
  await rename(draft, folder);
  return folder;
}

/** The files of a package, for one whose installation would start a service. */
export function unpackedPackage(name: string): Promise<string> {
  return cached(`package-${name}`, async (cwd) => {
    say(`downloading with apt-get, and not installing: ${name}`);
    await $({ nothrow: true, quiet: true })`${asRoot} apt-get update -qq`;
    await $({ cwd, quiet: true })`apt-get download ${name} && dpkg -x *.deb . && rm *.deb`;
  });
}

/** The same for one build of another Debian release, by its path in the pool of this machine's mirror. */
export function unpackedBuild(path: string, sha256: string): Promise<string> {
  return cached(`build-${sha256.slice(0, 12)}`, async (cwd) => {
    say(`downloading from Debian, and not installing: ${path}`);
    const [mirror] = (await $`apt-get indextargets --format ${'$(REPO_URI)'} ${'Label: Debian'}`).lines();
    const here = $({ cwd, quiet: true });
    await here`/usr/lib/apt/apt-helper download-file ${`${mirror}pool/main/${path}`} build.deb SHA256:${sha256}`;
    await here`dpkg -x build.deb . && rm build.deb`;
  });
}

/** Changes when a file of the recipe does, so that a stale image is never reused. */
export async function fingerprint(recipe: string, ...more: string[]): Promise<string> {
  const hash = createHash('sha256').update(more.join('\n'));
  for (const name of (await readdir(recipe)).sort()) hash.update(name).update(await readFile(join(recipe, name)));
  return hash.digest('hex').slice(0, 12);
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}
