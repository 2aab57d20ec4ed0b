import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { CONTAINERD_KEYS } from '../../src/model/containerd-schema.ts';
import { CONTAINERD_KEY_NAMES } from '../../src/model/daemons.ts';

test('a command on hosts loads none of the large packages that only some commands need', async () => {
  const entry = 'src/cli/contact.ts';
  const options = { bundle: true, write: false, metafile: true, packages: 'external', format: 'esm' };
  const { inputs } = (await build({ entryPoints: [entry], ...options })).metafile;
  const loaded = new Set([entry]);
  for (const file of loaded) {
    // The bundle has its results in its place.
    if (file === 'src/inventory/precomputed.ts') continue;
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kind === 'import-statement') loaded.add(path);
  }
  expect(loaded).toContain('ssh2');
  expect([...loaded].filter((path) => /^(?:zx|typebox)\b/.test(path))).toEqual([]);
});

test("the names of containerd's keys are those of the schema", () => {
  expect(CONTAINERD_KEY_NAMES).toEqual(Object.keys(CONTAINERD_KEYS));
});
