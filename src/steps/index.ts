import { bootStep } from './boot/index.ts';
import { containerdStep } from './containerd/index.ts';
import { driftCheckStep } from './drift-check.ts';
import { filesStep } from './files/index.ts';
import { kubeletStep } from './kubelet/index.ts';
import { logindStep } from './logind.ts';
import { modulesStep } from './modules.ts';
import { podsStep } from './pods.ts';
import type { Step } from './step.ts';
import { swapStep } from './swap.ts';
import { sysctlStep } from './sysctl.ts';

/** Each step writes on top of those before it: the kubelet may have to follow containerd's new driver. */
export const STEPS: readonly Step[] = [
  filesStep,
  modulesStep,
  sysctlStep,
  swapStep,
  containerdStep,
  kubeletStep,
  podsStep,
  logindStep,
  driftCheckStep,
  bootStep,
];
