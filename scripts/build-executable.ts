// Makes dist/provision: this Node.js binary with the program inside it.
import { createHash } from 'node:crypto';
import { copyFile, mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { $ } from 'zx';
import { BUNDLED, ROOT } from './bundle.ts';
import { libraryFault } from './libraries.ts';

if (process.platform !== 'linux' || (process.config.variables as { node_shared?: boolean }).node_shared) {
  console.error('The executable is a copy of this Node.js, so build it on Linux with an official build of Node.js.');
  process.exit(1);
}

const { stdout: libraries } = await $({ nothrow: true })`ldd ${process.execPath}`;
const fault = libraryFault(libraries);
if (fault) {
  console.error(fault);
  process.exit(1);
}

await mkdir(join(ROOT, 'dist'), { recursive: true });
const folder = await mkdtemp(join(ROOT, 'dist', 'executable-'));
try {
  const draft = join(folder, 'provision');
  await build({ ...BUNDLED, format: 'cjs', outfile: join(folder, 'main.cjs') });
  const config = { main: 'main.cjs', output: 'blob', disableExperimentalSEAWarning: true };
  await writeFile(join(folder, 'sea.json'), JSON.stringify(config));
  await $({ cwd: folder, quiet: true })`${process.execPath} --experimental-sea-config sea.json`;
  await copyFile(process.execPath, draft);
  const fuse = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';
  // Quiet, because it warns of sections that do not matter.
  await $({
    preferLocal: ROOT,
    quiet: true,
  })`postject ${draft} NODE_SEA_BLOB ${join(folder, 'blob')} --sentinel-fuse ${fuse}`;
  await $`${draft} --version`;
  const digest = createHash('sha256')
    .update(await readFile(draft))
    .digest('hex');
  await rename(draft, join(ROOT, 'dist', 'provision'));
  console.log(`${digest}  dist/provision`);
} finally {
  await rm(folder, { recursive: true });
}
