// The command-line program in a few files, since loading hundreds of modules would be most of its start-up.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import standalone from 'ajv/dist/standalone/index.js';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { INVENTORY_SCHEMA } from '../src/inventory/schema.ts';
import { newAjv } from '../src/inventory/validator.ts';

export const ROOT = join(import.meta.dirname, '..');

const shippedFiles: Plugin = {
  name: 'shipped files',
  setup({ onLoad }) {
    const templates = readdirSync(join(ROOT, 'templates'), { recursive: true }).map((name) => `templates/${name}`);
    const paths = ['package.json', ...templates.sort()].filter((path) => statSync(join(ROOT, path)).isFile());
    const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(ROOT, path), 'utf8')]));
    onLoad({ filter: /formats\/shipped\.ts$/ }, () => ({
      contents: `const files = ${JSON.stringify(files)}; export const shipped = (path) => files[path];`,
    }));
  },
};

/** ssh2 tries two native addons, and does without them. */
const noAddons: Plugin = {
  name: 'no addons',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\.node$|^cpu-features$/ }, ({ path }) => ({ path, namespace: 'addon' }));
    onLoad({ filter: /./, namespace: 'addon' }, () => ({ contents: "throw new Error('not bundled');" }));
  },
};

const compiledSchema: Plugin = {
  name: 'compiled schema',
  setup({ onLoad }) {
    const ajv = newAjv({ source: true, esm: true });
    const code = standalone(ajv, ajv.compile(INVENTORY_SCHEMA));
    onLoad({ filter: /inventory\/validator\.ts$/ }, () => ({
      contents: `${code};export const validator = () => validate;`,
    }));
  },
};

const COMMON: BuildOptions = {
  entryPoints: [join(ROOT, 'src/cli/main.ts')],
  bundle: true,
  platform: 'node',
  target: 'node20',
};

/** As the single executable needs it. */
export async function bundleAsOneFile(outfile: string): Promise<void> {
  await build({ ...COMMON, outfile, format: 'cjs', plugins: [shippedFiles, compiledSchema, noAddons] });
}

/** Split, so that a command loads only what it needs. ssh2 stays outside, with its addons. */
export async function bundleBin(outdir: string): Promise<void> {
  const banner = {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  };
  await build({
    ...COMMON,
    outdir,
    format: 'esm',
    splitting: true,
    external: ['ssh2', 'zx'],
    banner,
    plugins: [shippedFiles, compiledSchema],
  });
}
