// From a spec and a node's facts to a plan. No I/O.
import { posix } from 'node:path';
import { preflight } from '../checks/preflight.ts';
import { type Facts, withFiles } from '../facts/facts.ts';
import type { FileTree } from '../facts/file-tree.ts';
import type { Finding } from '../model/finding.ts';
import { type Action, type FileChange, type Plan, restartedUnits, type Stage } from '../model/plan.ts';
import { withdrawn } from '../model/setting.ts';
import type { Spec } from '../model/spec.ts';
import { bootStep } from '../steps/boot/index.ts';
import { STEPS } from '../steps/index.ts';
import { type Change, previousSpec, type Step } from '../steps/step.ts';
import { settingsOf } from './assess.ts';
import { inOrder, withAllReasons } from './order.ts';
import { beforeReboot, planBoot } from './plan-boot.ts';
import { writeFiles } from './write-files.ts';

export interface Planned {
  plan: Plan;
  /** An error among them refuses the host. */
  findings: Finding[];
}

function missingDirectories(changes: FileChange[], files: FileTree): string[] {
  const missing = (path: string): string[] =>
    path === '/' || files.stat(path) ? [] : [...missing(posix.dirname(path)), path];
  return [
    ...new Set(changes.filter(({ before }) => before === null).flatMap(({ path }) => missing(posix.dirname(path)))),
  ];
}

/** What systemd needs for the steps' actions to work, and what it does to the node on the side. */
function withReloads(actions: Action[], { system, containerd }: Facts): Action[] {
  const reloads = [system.kubelet, system.containerd]
    .filter(({ name, needsReload }) => needsReload && restartedUnits(actions).includes(name))
    .map(({ name }): Action => ({ kind: 'reload-systemd', impact: 'reload', reasons: [`edits to ${name}`] }));
  // A reload takes controllers away from containers that sit outside their pod's slice, and the kubelet then kills them.
  const fragile = containerd.containers.includes('mixed');
  return [...actions, ...reloads].map((action) =>
    fragile && action.kind === 'reload-systemd' ? { ...action, impact: 'recreate-pods' } : action,
  );
}

/** What the daemons will find once the actions are done, beyond the new files. */
function foresee(facts: Facts, actions: Action[], cgroupVersion = facts.system.cgroupVersion): Facts {
  const swapIsOn = facts.system.swapIsOn && !actions.some(({ kind }) => kind === 'swap-off');
  const files = actions.reduce(
    (tree, action) => (action.kind === 'discard-checkpoint' ? tree.with(action.path, null) : tree),
    facts.files,
  );
  return withFiles({ ...facts, system: { ...facts.system, swapIsOn, cgroupVersion } }, files);
}

/** Throws `Refusal` where a step cannot even propose files. */
export function makePlan(inventory: string, spec: Spec, before: Facts, mayReboot = false): Planned {
  const previous = previousSpec(before);
  const written = writeFiles(inventory, spec, before);
  const changeFor = (step: Step): Change => {
    const settings = step.verify(spec, written.after);
    const gone = withdrawn(step.verify(previous, written.after), settings);
    const unmet = [...settings.filter(({ liveHolds }) => !liveHolds), ...gone.filter(({ pending }) => pending)];
    return { spec, previous, before, after: written.after, unmet };
  };
  const stageOf = (step: Step): Stage => {
    const actions = step.plan(changeFor(step));
    return { files: written.files.get(step) ?? [], actions, undo: step.rollback(actions, before) };
  };

  const stages = STEPS.filter((step) => step !== bootStep).map(stageOf);
  const asked = withReloads(
    stages.flatMap(({ actions }) => actions),
    before,
  );
  const actions = inOrder(asked).map((action) => withAllReasons(action, asked));
  const boot = stageOf(bootStep);
  const { files: markers, findings, cgroupVersion, ...way } = planBoot(changeFor(bootStep), mayReboot);
  const files = [...stages.flatMap((stage) => stage.files), ...markers];

  const after = foresee(written.after, actions, cgroupVersion);
  const settings = settingsOf(spec, after);
  const gone = withdrawn(settingsOf(previous, after), settings);
  const reboots = way.reboot !== undefined;
  const impossible = findings.filter(({ severity }) => severity === 'error');
  return {
    plan: {
      directories: missingDirectories([...files, ...boot.files], before.files),
      files,
      actions: reboots ? beforeReboot(actions) : actions,
      undo: inOrder(stages.flatMap(({ undo }) => undo)),
      removals: gone
        .filter(({ derivedFrom }) => !derivedFrom)
        .map(({ key, wanted, next }) => ({ key, was: wanted, becomes: next })),
      state: written.state,
      boot: boot.files.length + boot.actions.length > 0 ? boot : undefined,
      ...way,
    },
    findings:
      impossible.length > 0
        ? impossible
        : [...preflight({ before, after, actions, reboots, settings, withdrawn: gone }), ...findings],
  };
}
