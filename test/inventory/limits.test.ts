import { expect, test } from 'vitest';
import { loadInventory, resolveInventory } from '../../src/inventory/load.ts';
import { InventoryError } from '../../src/inventory/problems.ts';

const withVars = (vars) => () =>
  resolveInventory('a.yaml', `version: 1\nname: a\nhosts: {n: }\ndefaults:\n  vars:\n${vars}`);
const doubling = Array.from({ length: 40 }, (_, at) => `    k${at + 1}: &k${at + 1} [*k${at}, *k${at}]`).join('\n');

test.for([
  ['70 levels', `    a: ${'{a: '.repeat(70)}1${'}'.repeat(70)}`, /more than 64 levels/],
  [
    'more levels than the stack has',
    `    a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`,
    /more than 64 levels|call stack/,
  ],
  ['aliases that double', `    k0: &k0 a\n${doubling}`, /aliases cannot be expanded/],
  ['a key that is there twice', '    a: 1\n    "a": 2', /keys must be unique/],
])('%s is refused', ([, vars, said]) => {
  expect(withVars(vars)).toThrow(InventoryError);
  expect(withVars(vars)).toThrow(said);
});

test('an endless file is refused, as an inventory and as a template', async () => {
  await expect(loadInventory('/dev/zero')).rejects.toThrow('larger than 16 MiB');
  const text = '{version: 1, name: a, hosts: {n: {files: {/a: {template: /dev/zero}}}}}';
  expect(() => resolveInventory('a.yaml', text)).toThrow('larger than 1 MiB');
});
