// What a kubeadm cluster is made from. with-docker.ts fetches it while there is a network.
import { link } from 'node:fs/promises';
import { join } from 'node:path';
import { $ } from 'zx';
import { kubernetesBinary } from './kubelets.ts';
import { cached, LAB, unpackedPackage } from './machine.ts';

/** A cluster begins at one of these, and may be upgraded from the first to the second. */
export const VERSIONS = ['1.33.4', '1.34.3'] as const;
export type Version = (typeof VERSIONS)[number];

export const ETCD_TAG = '3.4.23';
export const RECIPE = join(LAB, 'kubeadm');

/** A folder with kubeadm, kubelet, kubectl and control-plane.tar. */
export function release(version: Version): Promise<string> {
  return cached(`kubernetes-${version}`, async (cwd) => {
    for (const name of ['kubeadm', 'kubelet', 'kubectl'])
      await link(await kubernetesBinary(name, version), join(cwd, name));
    const programs = [join(await unpackedPackage('etcd-server'), 'usr/bin/etcd')];
    for (const name of ['apiserver', 'controller-manager', 'scheduler'])
      programs.push(await kubernetesBinary(`kube-${name}`, version));
    await $({ cwd })`sh ${join(RECIPE, 'pack-image.sh')} ${version} ${ETCD_TAG} ${programs}`;
  });
}

/** Read-only, by their paths in a node. */
export async function nodeMounts(): Promise<Record<string, string>> {
  const plugins = join(await unpackedPackage('containernetworking-plugins'), 'usr/lib/cni');
  const mounts: Record<string, string> = { '/opt/kubeadm': RECIPE, '/usr/lib/cni': plugins };
  for (const version of VERSIONS) mounts[`/opt/kubernetes/${version}`] = await release(version);
  return mounts;
}
