import { createHash } from 'node:crypto';
import { copyFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { $, which } from 'zx';
import { cached, say } from './machine.ts';

/** Those that a test may copy into a container node. with-docker.ts fetches them while there is a network. */
export const CONTAINER_KUBELETS = ['1.25.3', '1.31.4', '1.34.3'];

const CONDA_PACKAGES: Record<string, string> = {
  kubelet: 'kubernetes-node',
  kubeadm: 'kubernetes-node',
  kubectl: 'kubernetes-client',
};

/** The path of a real binary of this version, such as kubelet or kube-apiserver. */
export async function kubernetesBinary(name: string, version: string): Promise<string> {
  const folder = await cached(`${name}-${version}`, async (draft) => {
    const fetchBinary = (await which('micromamba', { nothrow: true })) ? fromCondaForge : fromRelease;
    await fetchBinary(name, version, join(draft, name));
  });
  return join(folder, name);
}

export function kubeletBinary(version: string): Promise<string> {
  return kubernetesBinary('kubelet', version);
}

async function fromCondaForge(name: string, version: string, target: string): Promise<void> {
  say(`fetching ${name} ${version} from conda-forge`);
  const prefix = `${target}.prefix`;
  await $`micromamba create -q -y --no-deps -p ${prefix} -c conda-forge ${CONDA_PACKAGES[name] ?? 'kubernetes-server'}=${version}`;
  await copyFile(join(prefix, 'bin', name), target);
  await rm(prefix, { recursive: true });
}

async function fromRelease(name: string, version: string, target: string): Promise<void> {
  const url = `https://dl.k8s.io/release/v${version}/bin/linux/amd64/${name}`;
  say(`fetching ${url}`);
  const [binary, checksum] = await Promise.all([download(url), download(`${url}.sha256`)]);
  if (createHash('sha256').update(binary).digest('hex') !== checksum.toString().trim()) {
    throw new Error(`${url} does not match its published SHA-256`);
  }
  await writeFile(target, binary, { mode: 0o755 });
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
