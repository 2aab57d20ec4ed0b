// Replaces dist/cli with the bundle, its bytecode and a launcher. Compiling would be half of the program's start-up.
import { chmod, copyFile, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { bundle, ROOT } from './bundle.ts';

const folder = join(ROOT, 'dist', 'cli');
await rm(folder, { recursive: true, force: true });
await mkdir(folder);
await writeFile(join(folder, 'package.json'), '{"type": "commonjs"}\n');
await copyFile(join(ROOT, 'scripts', 'launcher.cjs'), join(folder, 'main.js'));
await chmod(join(folder, 'main.js'), 0o755);

const file = join(folder, 'bundle.js');
// They would be more than a third of the bundle. Only --local needs the first, and only a saved plan the second.
await bundle(file, ['zx', 'typebox']);
const source = `(function (require, __dirname) {${(await readFile(file, 'utf8')).replace(/^#!.*/, '')}\n})`;
await writeFile(file, source);

// V8 would compile each function only at its first call. The bytecode is valid under the flags that it is saved with.
setFlagsFromString('--no-lazy');
const script = new Script(source, { filename: file });
setFlagsFromString('--lazy');
await writeFile(join(folder, 'bundle.v8'), script.createCachedData());
