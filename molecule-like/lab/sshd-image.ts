// The image of the transport tests. It is built from Debian's packages, so no container registry is needed.
import { join } from 'node:path';
import { $ } from 'zx';
import type { Image } from './docker.ts';
import { asRoot, cached, fingerprint, installPackages, LAB, say } from './machine.ts';

const RECIPE = join(LAB, 'sshd');

export async function sshdImage(): Promise<Image> {
  const version = await fingerprint(RECIPE);
  const folder = await cached(`sshd-${version}`, async (draft) => {
    await installPackages('to build a container image', ['mmdebstrap', 'debian-archive-keyring']);
    say('building a Debian 12 image with OpenSSH; this takes about a minute, once');
    await $({ cwd: draft, quiet: true })`${asRoot} sh ${join(RECIPE, 'make-image.sh')}`;
  });
  return { name: `provision-lab-sshd:${version}`, tarball: join(folder, 'root.tar') };
}
