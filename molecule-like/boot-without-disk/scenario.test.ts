import { describe, expect, test } from 'vitest';
import { expectFallback } from '../lab/bad-boot.ts';
import { labNode } from '../lab/scenario.ts';

describe('a command line that cannot find the disk', () => {
  const node = labNode('healthy');

  test('ends on the old entry with the old files', async () => {
    const { findings } = await expectFallback(node(), 'module_blacklist=virtio_blk');
    expect(await node().console()).toContain('Gave up waiting for root file system device');
    expect(findings).toMatchObject([{ id: 'undone-by-node', message: expect.stringContaining('did not boot') }]);
  });
});
