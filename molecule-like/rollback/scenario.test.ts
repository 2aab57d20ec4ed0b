import { describe, expect, test } from 'vitest';
import { expectStatus, labNode } from '../lab/scenario.ts';

const cmdline = (...words) => ({ kernel: { cmdline: words } });

describe('a rollback of the kernel command line', () => {
  const node = labNode('healthy');
  const state = async () => [await node().files(), await node().bootFiles()];
  const marked = () => node().vm.succeeds('test -e /run/reboot-required');
  let before: string[];

  test('prepare: one word is booted', async () => {
    before = await state();
    await expectStatus(node().provision('apply', cmdline('psi=1'), '--reboot', '--disrupt'), 'changed', 0);
    expect(await node().cmdline()).toContain('psi=1');
  });

  test('a word that was never booted goes with no reboot', async () => {
    const booted = await state();
    await expectStatus(node().provision('apply', cmdline('psi=1', 'consoleblank=7')), 'awaiting-reboot', 2);
    await expectStatus(node().provision('rollback', {}), 'changed', 0);
    expect([await state(), await marked()]).toEqual([booted, false]);
  });

  test('the booted one needs --reboot and --disrupt, and then is gone', async () => {
    await expectStatus(node().provision('rollback', {}, '--reboot'), 'blocked', 2);
    await expectStatus(node().provision('rollback', {}, '--reboot', '--disrupt'), 'changed', 0);
    await node().vm.waitFor('lab healthy && lab pod-running');
    expect((await node().cmdline()).join(' ')).not.toMatch(/psi|provision/);
    expect(await state()).toEqual(before);
  });

  test('without --reboot the next boot is left to take it away', async () => {
    await expectStatus(node().provision('apply', cmdline('psi=1')), 'awaiting-reboot', 2);
    await node().rebootToHealth();
    await expectStatus(node().provision('rollback', {}), 'awaiting-reboot', 2);
    expect(await node().cmdline()).toContain('psi=1');
    expect([await state(), await marked()]).toEqual([before, true]);
  });
});
