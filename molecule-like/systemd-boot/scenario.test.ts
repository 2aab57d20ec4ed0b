import { describe, expect, test } from 'vitest';
import { expectFallback } from '../lab/bad-boot.ts';
import { LAB } from '../lab/machine.ts';
import { expectStatus, expectUntouched, labNode } from '../lab/scenario.ts';

const declared = { cgroup: { version: 1 }, kernel: { cmdline: ['psi=1'], cmdlineRemove: ['quiet'] } };
const flags = ['--reboot', '--disrupt'];

describe('a node that boots through systemd-boot, with GRUB installed too', () => {
  const node = labNode('systemd-boot');
  let files: string;

  async function expectDeclaredWords() {
    const words = await node().cmdline();
    expect(words).toEqual(expect.arrayContaining(['root=LABEL=root', 'console=ttyS0', 'psi=1']));
    expect(words).not.toContain('quiet');
    expect(await node().cgroupVersion()).toBe(1);
  }

  test('a command line that cannot find the disk ends on the old entry', async () => {
    files = await node().files();
    await expectFallback(node(), 'module_blacklist=virtio_blk');
  });

  test('converge', async () => {
    await expectStatus(node().provision('apply', declared, ...flags), 'changed', 0);
    await node().vm.waitFor('true');
    await expectDeclaredWords();
    expect(await node().bootFiles()).not.toContain('provision');
  });

  test('side effect: a kernel upgrade, and a reboot', async () => {
    await node().run(LAB, 'upgrade-kernel.sh');
    await node().rebootToHealth();
    expect((await node().cmdline())[0]).toContain('99.0.0-lab');
    await expectDeclaredWords();
  });

  test('idempotence', async () => {
    await expectUntouched(node(), () => expectStatus(node().provision('apply', declared, ...flags), 'ok', 0));
  });

  test("rollback: the words leave the new kernel's entry too", async () => {
    await expectStatus(node().provision('apply', {}), 'awaiting-reboot', 2);
    expect(await node().files()).toBe(files);
    const options = await node().vm.sh('grep -h ^options /boot/efi/loader/entries/*');
    expect(options.split('\n')).toEqual(
      Array(2).fill(expect.stringMatching(/ ro norandmaps console=ttyS0 quiet( systemd.machine_id=\w+)?$/)),
    );
  });
});
