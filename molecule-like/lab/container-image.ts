// The image of a container node. It reuses the files of the VM's recipe.
import { join } from 'node:path';
import { $ } from 'zx';
import type { Image } from './docker.ts';
import { makeCredentials } from './guest.ts';
import { kubeletBinary } from './kubelets.ts';
import { asRoot, cached, fingerprint, installPackages, LAB, say } from './machine.ts';

const KUBELET = '1.34.3';
const RECIPE = join(LAB, 'container');

/** `folder` holds the credentials that the image accepts. */
export async function containerImage(): Promise<Image & { folder: string }> {
  const version = await fingerprint(RECIPE, await fingerprint(join(LAB, 'node')), KUBELET);
  const folder = await cached(`container-${version}`, async (draft) => {
    await installPackages('to build a container image', ['mmdebstrap', 'debian-archive-keyring', 'openssl']);
    say('building the image of a container node; this takes about a minute, once');
    const here = $({ cwd: draft, quiet: true });
    await makeCredentials(draft);
    await here`ln -s ${await kubeletBinary(KUBELET)} kubelet`;
    await here`${asRoot} sh ${join(RECIPE, 'make-image.sh')}`;
    await here`rm kubelet`;
  });
  return { name: `provision-lab-node:${version}`, tarball: join(folder, 'root.tar'), folder };
}
