// Installs the package outside the checkout, as users would. This needs the network, which the tests do not have.
import { copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { $ } from 'zx';
import { cached, say } from '../lab/machine.ts';

const ROOT = join(import.meta.dirname, '..', '..');

export const installations = (): Promise<string> => cached('installations', async () => {});

/** The path of that Node.js binary. */
export async function node24(): Promise<string> {
  const folder = await cached('nodejs-24', async (draft) => {
    say('fetching Node.js 24 from conda-forge');
    await $`micromamba create -q -y -p ${join(draft, 'prefix')} -c conda-forge nodejs=24`;
  });
  return join(folder, 'prefix', 'bin', 'node');
}

async function install(name: string, source: (folder: string) => Promise<string>): Promise<void> {
  const folder = join(await installations(), name);
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder);
  await writeFile(join(folder, 'package.json'), '{"type": "module"}');
  await copyFile(join(ROOT, 'examples', 'apply.ts'), join(folder, 'apply.ts'));
  say(`installing from ${name} into ${folder}`);
  await $({ cwd: folder, quiet: true })`npm install --no-audit ${await source(folder)} @types/node@20`;
}

if (process.argv[1] === import.meta.filename) {
  await install('tarball', async (folder) =>
    join(folder, (await $({ cwd: ROOT })`npm pack --silent --pack-destination ${folder}`).valueOf()),
  );
  await install('git', async () => `git+file://${ROOT}#${(await $({ cwd: ROOT })`git rev-parse HEAD`).valueOf()}`);
  await node24();
}
