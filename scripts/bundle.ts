// The command-line program is bundled, since loading hundreds of modules would be most of its start-up.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import standalone from 'ajv/dist/standalone/index.js';
import type { BuildOptions, Plugin } from 'esbuild';
import { newAjv, PATHS_OF_STEPS, SECTION_NAMES } from '../src/inventory/precomputed.ts';
import { INVENTORY_SCHEMA } from '../src/inventory/schema.ts';

export const ROOT = join(import.meta.dirname, '..');

const shippedFiles: Plugin = {
  name: 'shipped files',
  setup({ onLoad }) {
    const templates = readdirSync(join(ROOT, 'templates'), { recursive: true }).map((name) => `templates/${name}`);
    const paths = ['package.json', ...templates.sort()].filter((path) => statSync(join(ROOT, path)).isFile());
    const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(ROOT, path), 'utf8')]));
    onLoad({ filter: /util\/shipped\.ts$/ }, () => ({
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

const precomputed: Plugin = {
  name: 'precomputed',
  setup({ onLoad }) {
    const ajv = newAjv({ source: true, esm: true });
    const code = standalone(ajv, ajv.compile(INVENTORY_SCHEMA));
    onLoad({ filter: /inventory\/precomputed\.ts$/ }, () => ({
      contents: `${code};export const validator = () => validate;export const { SECTION_NAMES, PATHS_OF_STEPS } = ${JSON.stringify({ SECTION_NAMES, PATHS_OF_STEPS })};`,
    }));
  },
};

export const BUNDLED: BuildOptions = {
  entryPoints: [join(ROOT, 'src/cli/main.ts')],
  bundle: true,
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  plugins: [shippedFiles, precomputed, noAddons],
};
