import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { INVENTORY_SCHEMA } from '../../src/inventory/schema.ts';
import { hostsOf } from './helpers.ts';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const published = JSON.parse(read('schema/inventory.schema.json'));
// As an editor has it: checked against draft 7, with no keywords of ours.
const editorAccepts = new Ajv({ strict: false, inlineRefs: false, code: { optimize: false } }).compile(published);

test('the published schema is current; `npm run schema` writes it', () => {
  expect(published).toEqual(INVENTORY_SCHEMA);
});

test('the top-level keys, the sections and their keys have descriptions', () => {
  const { line, lines, ...sections } = published.definitions;
  const keys = [published.properties, sections, ...Object.values(sections).map(({ properties }) => properties)];
  expect(keys.flatMap(Object.entries).filter(([, { description }]) => !description)).toEqual([]);
});

test('an editor marks a mistyped field', () => {
  expect(editorAccepts({ version: 1, name: 'a', defaults: { kubelet: { config: { maxPod: 1 } } } })).toBe(false);
});

test('the example in docs/inventory.md is valid', () => {
  expect(hostsOf(read('docs/inventory.md').match(/```yaml\n(.*?)```/s)[1])).toHaveLength(21);
});

test.each(readdirSync(new URL('../../inventories', import.meta.url)))('inventories/%s is valid', (name) => {
  const text = read(`inventories/${name}`);
  expect(hostsOf(text)).not.toHaveLength(0);
  expect(editorAccepts(parse(text, { merge: true }))).toBe(true);
});
