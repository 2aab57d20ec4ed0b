import { runtimeDriverSource } from '../../facts/cgroup-drivers.ts';
import { type Handler, isRunc } from '../../facts/containerd/handlers.ts';
import type { Facts } from '../../facts/facts.ts';
import { CONTAINERD } from '../../facts/system.ts';
import type { Action } from '../../model/plan.ts';
import { judge, observed } from '../../model/setting.ts';
import { keysOf, repeatOnOldFiles, withKubeletStopped } from '../restarts.ts';
import type { Step } from '../step.ts';
import { DRIVER_KEY, wantedDriver } from '../wanted-driver.ts';
import { removeOwnFiles, writeDriver } from './write-driver.ts';

/** With these, systemd restarts the kubelet whenever containerd restarts. */
function kubeletIsBoundToContainerd({ next }: Facts): boolean {
  return ['Requires', 'BindsTo', 'PartOf']
    .flatMap((key) => next.kubelet.unit.values.get(`Unit.${key}`) ?? [])
    .some(({ value }) => value.split(/\s+/).includes(CONTAINERD));
}

/** A handler that has lost its type runs nothing. */
function driverOf(handler: Handler | undefined): string | null {
  return handler?.type ? handler.driver : null;
}

export const containerdStep: Step = {
  name: 'containerd',

  verify(spec, facts) {
    const wanted = wantedDriver(spec, facts);
    if (!wanted) return [];
    const { handlers, defaultHandler, problems, criProblems } = facts.next.containerd;
    const [problem] = [...problems, ...criProblems];
    const runc = [...handlers].filter(([name, handler]) => isRunc(name, handler)).map(([name]) => name);
    const main = runc.includes(defaultHandler) ? defaultHandler : (runc[0] ?? 'runc');
    const others = spec.cgroup?.driver === 'match-runtime' ? [] : runc.filter((name) => name !== main);
    return [main, ...others].map((name) =>
      judge<string>({
        path: name === main ? DRIVER_KEY.split('.') : ['containerd', 'runtimes', name, 'cgroupDriver'],
        derivedFrom: name === main ? undefined : DRIVER_KEY,
        wanted,
        live: observed(driverOf(facts.containerd.cri?.handlers.get(name))),
        next: problem ? null : driverOf(handlers.get(name)),
        source: problem ? problem.source : runtimeDriverSource(facts, name),
      }),
    );
  },

  write({ cgroup }, facts, draft) {
    if (cgroup?.driver === 'match-runtime') return draft.keepAsIs();
    removeOwnFiles(facts, draft);
    if (cgroup?.driver) writeDriver(cgroup.driver, facts, draft);
  },

  plan({ after, unmet }) {
    if (unmet.length === 0) return [];
    const killMode = after.next.containerd.unit.values.get('Service.KillMode')?.[0]?.value;
    const podsSurvive = killMode === 'process' || killMode === 'none';
    const reasons = keysOf(unmet);
    const actions: Action[] = [
      { kind: 'restart-unit', unit: CONTAINERD, impact: podsSurvive ? 'restart' : 'recreate-pods', reasons },
    ];
    return kubeletIsBoundToContainerd(after) ? withKubeletStopped(after, actions) : actions;
  },

  rollback: repeatOnOldFiles,
};
