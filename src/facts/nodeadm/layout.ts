// EKS's nodeadm: whether it runs at each boot of this node, and the files that it then writes from its NodeConfig.

import type { FileTree } from '../file-tree.ts';
import { enablementOf, unitFileOf } from '../systemd/enablement.ts';

const CONFIG_UNIT = 'nodeadm-config.service';
const RUN_UNIT = 'nodeadm-run.service';

export const NODEADM_CONTAINERD = '/etc/containerd/config.toml';
export const NODEADM_ENVIRONMENT = '/etc/eks/kubelet/environment';
export const NODEADM_KUBELET = '/etc/kubernetes/kubelet/config.json';
/** It passes this as --config-dir, though only while its NodeConfig has kubelet config. Other files in it stay. */
export const NODEADM_DROP_INS = `${NODEADM_KUBELET}.d`;
export const NODEADM_CA = '/etc/kubernetes/pki/ca.crt';
export const NODEADM_PROVIDERS = '/etc/eks/image-credential-provider/config.json';
export const NODEADM_RUNTIME_SPEC = '/etc/containerd/base-runtime-spec.json';
/** Older releases use the first name. */
export const NODEADM_OWN_DROP_INS = ['00', '40'].map((rank) => `${NODEADM_DROP_INS}/${rank}-nodeadm.conf`);

const under = (key: string): string =>
  `Set it under ${key} in the node's NodeConfig, and take it out of the inventory.`;
const ENVIRONMENT_REMEDY = `${under('spec.instance.environment')} Or declare a drop-in of another name.`;

/** Each with what to do instead of editing it. */
const REWRITTEN: Record<string, string> = {
  [NODEADM_CONTAINERD]: `${under('spec.containerd.config')} On containerd 2, \`imports = ["/etc/containerd/conf.d/*.toml"]\` there lets provision keep its keys in a drop-in.`,
  [NODEADM_RUNTIME_SPEC]: under('spec.containerd.baseRuntimeSpec'),
  [NODEADM_KUBELET]: `${under('spec.kubelet.config')} In place of resolvConf before kubelet 1.32, add --resolv-conf to spec.kubelet.flags. In place of mergeDefaultEvictionSettings, declare each threshold.`,
  ...Object.fromEntries(NODEADM_OWN_DROP_INS.map((path) => [path, under('spec.kubelet.config')])),
  [NODEADM_ENVIRONMENT]:
    "Change spec.kubelet.flags in the node's NodeConfig. A flag that nodeadm adds by itself cannot be removed, but one under kubelet.flags wins over it.",
  '/var/lib/kubelet/kubeconfig': under('spec.cluster'),
  '/var/lib/kubelet/bootstrap-kubeconfig': under('spec.cluster'),
  [NODEADM_CA]: under('spec.cluster.certificateAuthority'),
  [NODEADM_PROVIDERS]:
    'The NodeConfig has no key for it. Declare a file at another path, and name that in kubelet.flags.image-credential-provider-config.',
  '/etc/systemd/system.conf.d/environment.conf': ENVIRONMENT_REMEDY,
  '/etc/systemd/system/kubelet.service.d/environment.conf': ENVIRONMENT_REMEDY,
  '/etc/systemd/system/containerd.service.d/environment.conf': ENVIRONMENT_REMEDY,
};

/** Both units are oneshots that have ended by the time anyone looks, so only their files tell. */
export function runsNodeadm(files: FileTree): boolean {
  return files.once('nodeadm', () => startsNodeadm(files));
}

function startsNodeadm(files: FileTree): boolean {
  if (!unitFileOf(files, CONFIG_UNIT)) return false;
  const { state } = enablementOf(files, CONFIG_UNIT);
  // The second unit requires the first, and so starts it even where that is disabled.
  return state === 'enabled' || (state !== 'masked' && enablementOf(files, RUN_UNIT).state === 'enabled');
}

/** Whether a boot starts both daemons, enabled or not. */
export function nodeadmStartsDaemons(files: FileTree): boolean {
  return runsNodeadm(files) && enablementOf(files, RUN_UNIT).state === 'enabled';
}

export interface RewrittenFile {
  /** By nodeadm's name for it. */
  file: string;
  remedy: string;
}

/** Undefined for a file that lasts. `path` can be any name of the file. */
export function rewrittenByNodeadm(files: FileTree, path: string): RewrittenFile | undefined {
  if (!runsNodeadm(files)) return undefined;
  const real = files.realPath(path);
  const found = Object.entries(REWRITTEN).find(([file]) => file === path || files.realPath(file) === real);
  return found && { file: found[0], remedy: found[1] };
}
