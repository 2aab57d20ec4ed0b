import { describe, expect, test } from 'vitest';
import { expectStatus, labNode } from '../lab/scenario.ts';
import { NEW_CMDLINE, unpack } from './release.ts';

describe('a run of the first release that awaits its reboot', () => {
  const node = labNode('healthy');
  const state = async () => [await node().files(), await node().bootFiles()];

  test.for(['rollback', 'apply'])('is checked, and %s takes it back to the byte', async (command) => {
    const before = await state();
    await node().vm.sh('rm -rf /var/lib/provision');
    await unpack(node(), 'awaiting-reboot');
    // The generated file names this machine's disk, so the fixture does not have it.
    await node().vm.sh('LANG=C update-grub; grep -q psi=1 /boot/grub/grub.cfg');
    await expectStatus(node().provision('check', NEW_CMDLINE), 'awaiting-reboot', 2);
    await expectStatus(node().provision(command, {}), 'changed', 0);
    expect(await state()).toEqual(before);
  });
});
