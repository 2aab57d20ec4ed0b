// The whole command-line program as one CommonJS file.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { build, type Plugin } from 'esbuild';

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

export async function bundle(outfile: string): Promise<void> {
  await build({
    entryPoints: [join(ROOT, 'src/cli/main.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    plugins: [shippedFiles, noAddons],
  });
}
