import type { Facts } from './facts.ts';

/** Whether the running kubelet holds its inhibitor lock. Undefined where logind does not answer. */
export function kubeletHoldsLock({ logind, system }: Facts): boolean | undefined {
  return logind.lockHolders?.includes(system.kubelet.pid);
}
