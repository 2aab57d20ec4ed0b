import { containerdStep } from './containerd/index.ts';
import { kubeletStep } from './kubelet/index.ts';
import { logindStep } from './logind.ts';
import { podsStep } from './pods.ts';
import type { Step } from './step.ts';

/** Each step writes on top of those before it: the kubelet may have to follow containerd's new driver. */
export const STEPS: readonly Step[] = [containerdStep, kubeletStep, podsStep, logindStep];
