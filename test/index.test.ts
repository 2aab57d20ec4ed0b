import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { apply, loadInventory } from '../src/index.ts';

vi.mock('../src/fleet/fleet.ts', () => ({
  async runOnFleet(_job, _inventory, { onProgress }) {
    onProgress({ host: 'a', phase: 'changing' });
    return [{ name: 'a', status: 'changed', settings: [], findings: [] }];
  },
}));

test('a listener that throws or rejects gives a warning, and the run goes on', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const inventory = await loadInventory(fileURLToPath(new URL('../inventories/cloud.yaml', import.meta.url)));
  const fail = () => {
    throw new Error('no');
  };
  for (const onEvent of [fail, async () => fail()])
    expect(await apply(inventory, { onEvent })).toMatchObject([{ status: 'changed' }]);
  expect(warn.mock.calls).toEqual([['onEvent failed: Error: no'], ['onEvent failed: Error: no']]);
});
