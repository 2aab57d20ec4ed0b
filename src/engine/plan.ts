// From a spec and a node's facts to a plan. No I/O.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { preflight } from '../checks/preflight.ts';
import { type Facts, withFiles } from '../facts/facts.ts';
import type { FileTree } from '../facts/file-tree.ts';
import type { Finding } from '../model/finding.ts';
import { type Action, type FileChange, type Plan, restartedUnits } from '../model/plan.ts';
import { withdrawn } from '../model/setting.ts';
import type { Spec } from '../model/spec.ts';
import { FORMAT_VERSION, type NodeState, STATE_FILE } from '../model/state.ts';
import { Draft } from '../steps/draft.ts';
import { STEPS } from '../steps/index.ts';
import { settingsOf } from './assess.ts';
import { inOrder, withAllReasons } from './order.ts';

export interface Planned {
  plan: Plan;
  /** An error among them refuses the host. */
  findings: Finding[];
}

function writeFiles(spec: Spec, before: Facts): { after: Facts; files: FileChange[]; edits: NodeState['edits'] } {
  let after = before;
  const files: FileChange[] = [];
  const edits: NodeState['edits'] = {};
  for (const step of STEPS) {
    if (!step.write) continue;
    const draft = new Draft(after.files, before.records.state?.edits[step.name] ?? []);
    step.write(spec, after, draft);
    edits[step.name] = draft.edits;
    const changes = draft.changes();
    files.push(...changes);
    if (changes.length > 0)
      after = withFiles(
        after,
        changes.reduce((tree, change) => tree.with(change.path, change.after), after.files),
      );
  }
  return { after, files, edits };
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

function stateChange(state: NodeState, filesChange: boolean, { records, files }: Facts): FileChange | undefined {
  const known = records.state ?? { inventory: state.inventory, spec: {} };
  if (!filesChange && known.inventory === state.inventory && isDeepStrictEqual(known.spec, state.spec))
    return undefined;
  const [before, after] = [files.read(STATE_FILE) ?? null, `${JSON.stringify(state, null, 2)}\n`];
  return before === after ? undefined : { path: STATE_FILE, target: STATE_FILE, before, after, mode: 0o600 };
}

/** Throws `Refusal` where a step cannot even propose files. */
export function makePlan(inventory: string, spec: Spec, before: Facts): Planned {
  const previous = before.records.state?.spec ?? {};
  const written = writeFiles(spec, before);
  const byStep = STEPS.map((step) => {
    const settings = step.verify(spec, written.after);
    const gone = withdrawn(step.verify(previous, written.after), settings);
    const unmet = [...settings.filter(({ liveHolds }) => !liveHolds), ...gone.filter(({ pending }) => pending)];
    return { step, actions: step.plan({ spec, previous, before, after: written.after, unmet }) };
  });
  const asked = withReloads(
    byStep.flatMap(({ actions }) => actions),
    before,
  );
  const actions = inOrder(asked).map((action) => withAllReasons(action, asked));

  const discarded = actions.flatMap((action) => (action.kind === 'discard-checkpoint' ? [action.path] : []));
  const after = discarded.reduce((facts, path) => withFiles(facts, facts.files.with(path, null)), written.after);
  const settings = settingsOf(spec, after);
  const gone = withdrawn(settingsOf(previous, after), settings);
  const state: NodeState = { version: FORMAT_VERSION, inventory, spec, edits: written.edits };
  return {
    plan: {
      directories: missingDirectories(written.files, before.files),
      files: written.files,
      actions,
      undo: inOrder(byStep.flatMap(({ step, actions: own }) => step.rollback(own, before))),
      removals: gone
        .filter(({ derivedFrom }) => !derivedFrom)
        .map(({ key, wanted, next }) => ({ key, was: wanted, becomes: next })),
      state: stateChange(state, written.files.length > 0, before),
    },
    findings: preflight({ before, after, actions, settings, withdrawn: gone }),
  };
}
