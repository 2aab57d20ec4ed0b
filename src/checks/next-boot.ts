// What lets the kubelet run now, and would stop it after a boot.
import { swapAtBoot } from '../facts/kernel/swap.ts';
import { resolveSysctls, winnerOf } from '../facts/kernel/sysctl.ts';
import { KUBELET_SYSCTLS } from '../formats/sysctl.ts';
import { blame, type Check } from './check.ts';

const LEAD = 'After the next boot the kubelet would not start';

export const swapComesBack: Check = ({ files, system, next }) => {
  const source = next.kubelet.config.values.failSwapOn && swapAtBoot(files, system.systemdVersion);
  if (!source) return [];
  const remedy = 'Declare swap: false, or kubelet.config.failSwapOn: false.';
  return [blame('swap-comes-back', LEAD, { message: 'failSwapOn is true, and swap would be on', remedy, source })];
};

/** The kernel's own defaults for the others are what the kubelet wants, or depend on its build. */
const MUST_BE_SET = ['vm.overcommit_memory', 'kernel.panic'];

export const kernelDefaultsNotKept: Check = ({ files, next }) => {
  if (next.kubelet.config.values.protectKernelDefaults !== true) return [];
  const { atBoot } = resolveSysctls(files);
  return Object.entries(KUBELET_SYSCTLS).flatMap(([key, wanted]) => {
    const winner = winnerOf(atBoot, key);
    if (winner ? winner.value === wanted : !MUST_BE_SET.includes(key)) return [];
    return blame('kernel-defaults-not-kept', LEAD, {
      message: `protectKernelDefaults is true, and no file would set ${key} to ${wanted}`,
      remedy: 'Declare kubelet.config.protectKernelDefaults: true, which brings its sysctls.',
      source: winner?.source,
    });
  });
};
