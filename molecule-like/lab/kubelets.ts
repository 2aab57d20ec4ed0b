import { createHash } from 'node:crypto';
import { copyFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { $, which } from 'zx';
import { cached, say } from './machine.ts';

/** Those that a test may copy into a container node. with-docker.ts fetches them while there is a network. */
export const CONTAINER_KUBELETS = ['1.25.3', '1.31.4', '1.34.3'];

/** The path of a real kubelet binary of this version. */
export async function kubeletBinary(version: string): Promise<string> {
  const folder = await cached(`kubelet-${version}`, async (draft) => {
    const fetchKubelet = (await which('micromamba', { nothrow: true })) ? fromCondaForge : fromRelease;
    await fetchKubelet(version, join(draft, 'kubelet'));
  });
  return join(folder, 'kubelet');
}

async function fromCondaForge(version: string, target: string): Promise<void> {
  say(`fetching kubelet ${version} from conda-forge`);
  const prefix = `${target}.prefix`;
  await $`micromamba create -q -y --no-deps -p ${prefix} -c conda-forge kubernetes-node=${version}`;
  await copyFile(join(prefix, 'bin', 'kubelet'), target);
  await rm(prefix, { recursive: true });
}

async function fromRelease(version: string, target: string): Promise<void> {
  const url = `https://dl.k8s.io/release/v${version}/bin/linux/amd64/kubelet`;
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
