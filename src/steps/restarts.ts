import type { Facts } from '../facts/facts.ts';
import { KUBELET } from '../facts/system.ts';
import type { Action, Operation } from '../model/plan.ts';
import type { Setting } from '../model/setting.ts';

export function keysOf(settings: Setting[]): string[] {
  return settings.map(({ key }) => key);
}

/** Before `kubeadm join` the kubelet cannot start, and reads its files when it does. */
export function restartKubelet(facts: Facts, reasons: string[]): Action[] {
  return facts.next.kubelet.awaitingJoin ? [] : [{ kind: 'restart-unit', unit: KUBELET, impact: 'restart', reasons }];
}

/** For work that must not happen under a running kubelet. The engine puts the stop first and the start last. */
export function withKubeletStopped(facts: Facts, actions: Action[]): Action[] {
  const [first] = actions;
  if (!first || facts.next.kubelet.awaitingJoin) return actions;
  const stop: Action = { kind: 'stop-unit', unit: KUBELET, impact: 'restart', reasons: first.reasons };
  return [stop, ...actions, ...restartKubelet(facts, first.reasons)];
}

/** Most actions are their own inverse once the old files are back. A unit that was stopped is stopped again. */
export function repeatOnOldFiles(actions: Action[], { system }: Facts): Operation[] {
  const stopped = [system.kubelet, system.containerd].filter(({ activeState }) => activeState === 'inactive');
  return actions.map(({ impact, reasons, ...operation }) =>
    operation.kind === 'restart-unit' && stopped.some(({ name }) => name === operation.unit)
      ? { kind: 'stop-unit', unit: operation.unit }
      : operation,
  );
}
