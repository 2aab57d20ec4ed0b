// Replaces dist/cli with the bundle's chunks, their bytecode and a launcher. Compiling would be half of the program's start-up.
import { chmod, copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build, transform } from 'esbuild';
import { BUNDLED, ROOT } from './bundle.ts';

const folder = join(ROOT, 'dist', 'cli');
await rm(folder, { recursive: true, force: true });
await mkdir(folder);
await writeFile(join(folder, 'package.json'), '{"type": "commonjs"}\n');
await copyFile(join(ROOT, 'scripts', 'launcher.cjs'), join(folder, 'main.js'));
await chmod(join(folder, 'main.js'), 0o755);

// What stands behind an `import()` becomes a chunk of its own, which only the commands that need it load.
const { outputFiles } = await build({
  ...BUNDLED,
  format: 'esm',
  splitting: true,
  external: ['zx'],
  outdir: folder,
  entryNames: 'program',
  write: false,
});
for (const { path, text } of outputFiles) {
  // Only a script has bytecode that can be saved, and only an ES module can be split.
  const { code } = await transform(text.replace(/^#!.*/, ''), {
    format: 'cjs',
    minifyWhitespace: true,
    supported: { 'dynamic-import': false },
  });
  const source = `(function (module, require, __dirname) {'use strict';${code}\n})`;
  await writeFile(path, source);
  // V8 would compile each function only at its first call. The bytecode is valid under the flags that it is saved with.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: path });
  setFlagsFromString('--lazy');
  await writeFile(`${path}.v8`, script.createCachedData());
}
