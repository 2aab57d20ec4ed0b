import { runtimeDriverSource } from '../../facts/cgroup-drivers.ts';
import { type Handler, runcHandlersOf } from '../../facts/containerd/handlers.ts';
import { judge, keysOf, observed } from '../../model/setting.ts';
import { repeatOnOldFiles, restartContainerd } from '../restarts.ts';
import type { Step } from '../step.ts';
import { DRIVER_KEY, wantedDriver } from '../wanted-driver.ts';
import { removeOwnFiles, writeDriver } from './write-driver.ts';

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
    const runc = runcHandlersOf(facts.next.containerd);
    const main = runc.includes(defaultHandler) ? defaultHandler : (runc[0] ?? 'runc');
    // With match-runtime containerd's files are left alone, so its other handlers may differ.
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

  plan: ({ after, unmet }) => (unmet.length === 0 ? [] : restartContainerd(after, keysOf(unmet))),

  rollback: repeatOnOldFiles,
};
