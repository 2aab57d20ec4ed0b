import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { surfaceOf } from './surface.ts';

test('all that release b34901c offered is still there', { timeout: 180_000 }, async () => {
  const released = readFileSync(join(import.meta.dirname, 'b34901c.txt'), 'utf8')
    .trim()
    .split('\n');
  const today = new Set(await surfaceOf(join(import.meta.dirname, '..', '..')));
  expect(released.filter((line) => !today.has(line))).toEqual([]);
});
