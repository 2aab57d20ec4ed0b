import type { CgroupDriver } from './spec.ts';

export const KUBELET = 'kubelet.service';

export const CONTAINERD = 'containerd.service';

/** `mixed` is what a systemd kubelet gets from a cgroupfs runtime: containers outside their pod's slice. */
export type PodLayout = CgroupDriver | 'mixed';

export type Loader = 'grub' | 'grub-bls' | 'systemd-boot' | 'raspberry-pi';

export const isDaemon = (unit: string): boolean => unit === KUBELET || unit === CONTAINERD;

/** The keys of an inventory's `containerd`, for code that must not load the schema. */
export const CONTAINERD_KEY_NAMES = [
  ...['sandboxImage', 'root', 'snapshotter', 'cni'],
  ...['defaultRuntime', 'runtimes', 'registries', 'cri', 'config'],
];
