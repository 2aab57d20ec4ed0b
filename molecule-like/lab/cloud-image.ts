// The stock node's disk again, as a cloud's image: with cloud-init, not joined, and switched off.
import { cp, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { $ } from 'zx';
import { asRoot, cached, fingerprint, LAB, say } from './machine.ts';
import { nodeImage } from './node-image.ts';
import { Vm } from './vm.ts';

const RECIPE = join(LAB, 'cloud');

export async function cloudImage(): Promise<string> {
  const base = await nodeImage();
  return cached(`cloud-${await fingerprint(RECIPE, basename(base))}`, async (folder) => {
    say(`building a node with cloud-init in ${folder}`);
    await cp(base, folder, { recursive: true });
    await $({ cwd: folder, quiet: true })`${asRoot} sh ${join(RECIPE, 'fetch.sh')}`;
    const vm = await Vm.start(folder, ['-loadvm', 'stock']);
    try {
      await vm.copyIn(join(folder, 'packages.tar'), '/var/tmp/packages.tar');
      await vm.sh(await readFile(join(RECIPE, 'install.sh'), 'utf8'));
      await vm.powerOff();
    } finally {
      await vm.stop();
    }
    await $({ cwd: folder })`rm -f packages.tar`;
  });
}
