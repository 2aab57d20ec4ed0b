// What must hold after a change, and after its undo.
import { isDeepStrictEqual } from 'node:util';
import { criNotAnswering } from '../checks/containerd.ts';
import { VITAL_CHECKS } from '../checks/index.ts';
import { directiveSkipped, kubeletUnhealthy } from '../checks/kubelet.ts';
import type { Facts } from '../facts/facts.ts';
import { CONTAINERD, KUBELET } from '../facts/system.ts';
import { error, type Finding, where } from '../model/finding.ts';
import { type Operation, type Plan, restartedUnits } from '../model/plan.ts';
import { type Setting, statusOf, withdrawn } from '../model/setting.ts';
import type { Spec } from '../model/spec.ts';
import { settingsOf } from './assess.ts';
import { allFiles } from './primitives.ts';

/** What must hold on the node. */
export interface Expectation {
  spec: Spec;
  /** The units that were restarted and must stay up. */
  restarted: string[];
  objections(facts: Facts): Finding[];
  /** Those that waiting will not cure. */
  fatal?(facts: Facts): Finding[];
}

function unproven({ key, live, next, evidence, source }: Setting, expected: string): Finding {
  const now = evidence === 'unknown' ? 'unknown' : JSON.stringify(live);
  const message = `${key} should be ${expected}, but is ${now} now and ${JSON.stringify(next)} after a restart${source ? ` (${where(source)})` : ''}.`;
  return error('setting-not-live', { message, remedy: 'If the node is only slow, raise timeouts.verify.', source });
}

/** Nothing vital that worked before may fail now, and stopped pods must come back. */
function regressions(before: Facts, facts: Facts, operations: Operation[]): Finding[] {
  const findings = VITAL_CHECKS.flatMap((check) => (check(before).length === 0 ? check(facts) : []));
  // Two, because a sandbox can start where no container does.
  const expected = operations.some(({ kind }) => kind === 'stop-pods')
    ? Math.min(before.containerd.containers.length, 2)
    : 0;
  if (facts.containerd.containers.length < expected) {
    findings.push(
      error('pods-not-back', { message: 'No pod has started again.', remedy: 'See `journalctl -u kubelet`.' }),
    );
  }
  return findings;
}

export const VITAL_SIGN = new Map([
  [KUBELET, kubeletUnhealthy],
  [CONTAINERD, criNotAnswering],
]);

export function changeHolds(spec: Spec, plan: Plan, before: Facts): Expectation {
  const previous = before.records.state?.spec ?? {};
  return {
    spec,
    restarted: restartedUnits(plan.actions),
    fatal: directiveSkipped,
    objections(facts) {
      const settings = settingsOf(spec, facts);
      const lingering = withdrawn(settingsOf(previous, facts), settings).filter(({ pending }) => pending);
      return [
        ...regressions(before, facts, plan.actions),
        ...settings
          .filter((setting) => statusOf(setting) !== 'ok')
          .map((setting) => unproven(setting, JSON.stringify(setting.wanted))),
        ...lingering.map((setting) => unproven(setting, 'back to what it replaced')),
      ];
    },
  };
}

export function nodeIsAsBefore(spec: Spec, plan: Plan, before: Facts): Expectation {
  const earlier = settingsOf(spec, before).filter(({ live }) => live !== null);
  const signature = ({ files }: Facts, path: string): unknown => [
    files.read(path),
    files.stat(path)?.mode,
    files.stat(path)?.owner,
  ];
  return {
    spec,
    restarted: restartedUnits(plan.undo).filter((unit) => VITAL_SIGN.get(unit)?.(before).length === 0),
    fatal: (facts) =>
      allFiles(plan)
        .filter(({ path }) => !isDeepStrictEqual(signature(before, path), signature(facts, path)))
        .map(({ path }) =>
          error('file-not-restored', {
            message: `${path} is not as it was.`,
            remedy: "Its old content is in the run's journal.",
            source: { file: path },
          }),
        ),
    objections: (facts) => [
      ...regressions(before, facts, plan.undo),
      ...settingsOf(spec, facts).flatMap((setting) => {
        const old = earlier.find(({ key }) => key === setting.key);
        // A restart loads what was on disk, which may have been ahead of the process.
        const restored = !old || [old.live, old.next].some((value) => isDeepStrictEqual(value, setting.live));
        return restored ? [] : [unproven(setting, `${JSON.stringify(old.live)} again`)];
      }),
    ],
  };
}
