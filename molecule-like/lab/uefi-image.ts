// The node's disk again, moved over to systemd-boot.
import { cp, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { $ } from 'zx';
import { cached, fingerprint, installPackages, LAB, say } from './machine.ts';
import { nodeImage } from './node-image.ts';
import { Vm } from './vm.ts';

const RECIPE = join(LAB, 'uefi');

/** A snapshot needs every writable drive to be qcow2, the firmware's variables too. */
export const UEFI = [
  ...['-drive', 'if=pflash,format=raw,readonly=on,file=firmware.fd'],
  ...['-drive', 'if=pflash,format=qcow2,file=variables.qcow2'],
];

export async function uefiImage(): Promise<string> {
  const base = await nodeImage();
  await installPackages('to boot a virtual machine through UEFI', ['ovmf']);
  return cached(`uefi-${await fingerprint(RECIPE, basename(base))}`, async (folder) => {
    say(`building a node with systemd-boot in ${folder}`);
    await cp(base, folder, { recursive: true });
    await cp('/usr/share/OVMF/OVMF_CODE_4M.fd', join(folder, 'firmware.fd'));
    await $({ cwd: folder })`qemu-img convert -O qcow2 /usr/share/OVMF/OVMF_VARS_4M.fd variables.qcow2`;

    const bios = await Vm.start(folder, ['-loadvm', 'healthy']);
    try {
      await bios.sh(await readFile(join(RECIPE, 'install.sh'), 'utf8'));
      await bios.powerOff();
    } finally {
      await bios.stop();
    }
    const uefi = await Vm.start(folder, UEFI);
    try {
      await uefi.waitFor('lab healthy && lab pod-running && lab holds-lock');
      await uefi.save('systemd-boot');
    } finally {
      await uefi.stop();
    }
  });
}
