import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { expectStatus, labNode } from '../lab/scenario.ts';

const FILL = readFileSync(new URL('fill.sh', import.meta.url), 'utf8');
// Larger than the reserve that a run keeps for its undo.
const BIG = '/etc/site.list';
const declared = { files: { [BIG]: { content: 'short\n' } }, kernel: { sysctl: { 'net.ipv4.ip_default_ttl': 99 } } };

describe('a node with no room to write', () => {
  const node = labNode('healthy');
  const state = async () => [await node().files(), await node().vm.sh('sysctl -n net.ipv4.ip_default_ttl')];
  let before: string[];

  async function expectRefused(cause) {
    const { findings } = await expectStatus(node().provision('apply', declared), 'refused', 1);
    expect(findings).toMatchObject([{ id: 'run-not-opened', message: expect.stringMatching(cause) }]);
    expect(await state()).toEqual(before);
    expect(await node().vm.sh('ls -A /var/lib/provision/runs 2>/dev/null || true')).toBe('');
  }

  test('prepare', async () => {
    // The kubelet would delete images to make room.
    await node().vm.sh(`systemctl stop kubelet; seq 100000 >${BIG}`);
    before = await state();
  });

  test('a read-only /etc is refused', async () => {
    await node().vm.sh('mount --bind -o ro /etc /etc');
    await expectRefused('is read-only');
    await node().vm.sh('umount /etc');
  });

  test('a full disk is refused', async () => {
    await node().vm.sh(FILL);
    await expectRefused(/No space left|I\/O error/);
    await node().vm.sh('rm /var/tmp/filler.*');
  });

  test('a disk that fills up during the run does not stop the undo', async () => {
    const filling = { ...declared, verify: { commands: [FILL, 'false'] } };
    await expectStatus(node().provision('apply', filling), 'rolled-back', 1);
    expect(Number(await node().vm.sh('stat -f -c %a /'))).toBe(0);
    expect(await state()).toEqual(before);
    await node().vm.sh('rm /var/tmp/filler.*');
    await expectStatus(node().provision('apply', declared), 'changed', 0);
  });
});
