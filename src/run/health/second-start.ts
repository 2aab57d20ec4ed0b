// A starting kubelet may admit pods by the Node's allocatable figures, which are still those of the kubelet before it, and
// it never tries a static pod again. So one that makes the node larger can turn a static pod away. A second start cures
// that: by then the Node has the new figures, or the API server is down and the kubelet goes by its own.

import { sandboxesOf } from '../../facts/containerd/sandboxes.ts';
import { hasParts, type MachineFacts } from '../../facts/facts.ts';
import { PARTS } from '../../facts/parts.ts';
import { namesOf, podsOf } from '../../facts/pods.ts';
import { KUBELET } from '../../model/daemons.ts';
import { error, type Finding } from '../../model/finding.ts';
import { allActions, type Plan, restartedUnits } from '../../model/plan.ts';
import type { Expectation } from '../expectation.ts';
import type { Proof } from '../poll.ts';
import type { Health } from './reading.ts';

const PATIENCE_SECONDS = 30;

export const SECOND_START = 'restart the kubelet again, for a static pod that it has turned away';

/** It only ends the first wait, and is never reported. */
const TURNED_AWAY = error('pods-harmed', { message: 'A static pod does not run.', remedy: 'Restart the kubelet.' });

export interface SecondStart {
  health: Health | undefined;
  /** The names of the static pods that the first start may turn away. */
  atRisk: string[];
  restartKubelet(): Promise<void>;
}

/** In a change or a rollback, which finds the Node too small. */
export function atRiskIn(plan: Plan, health: Health | undefined): string[] {
  if (!restartedUnits(allActions(plan)).includes(KUBELET)) return [];
  const removed = namesOf(plan.pods?.filter(({ fate }) => fate === 'removed') ?? []);
  return health?.staticPodsWithoutRoom?.filter((name) => !removed.includes(name)) ?? [];
}

/** The run may have left the Node too small, whatever its size before. */
export function atRiskInUndoOf(plan: Plan, health: Health | undefined): string[] {
  return restartedUnits(plan.undo).includes(KUBELET) ? namesOf(health?.pods.filter((pod) => pod.static) ?? []) : [];
}

function missing(names: string[], facts: MachineFacts): string[] {
  if (!hasParts(facts, PARTS) || !facts.kubelet.healthy) return [];
  // Without the runtime's list nothing is known, and without a network a pod may only be waiting for one.
  if (!sandboxesOf(facts) || facts.containerd.cri?.networkFault) return [];
  const running = namesOf(podsOf(facts).filter(({ sandbox }) => sandbox));
  return names.filter((name) => !running.includes(name));
}

/** Proves `holds`, and restarts the kubelet once on the way if a static pod stays away. */
export async function proveWithSecondStart(
  holds: Expectation,
  prove: (expectation: Expectation) => Promise<Proof>,
  secondStart: SecondStart | undefined,
): Promise<Proof> {
  if (!secondStart?.atRisk.length) return prove(holds);
  const away = (facts: MachineFacts): string[] => missing(secondStart.atRisk, facts);
  const awaiting = { ...holds, awaited: [...(holds.awaited ?? []), away] };
  const fatal = (facts: MachineFacts): Finding[] => {
    const own = holds.fatal?.(facts) ?? [];
    if (own.length > 0 || away(facts).length === 0) return own;
    const { uptime, kubelet } = facts.system;
    const isNew = kubelet.invocation !== secondStart.health?.kubelet;
    return isNew && uptime - kubelet.startedAtUptime >= PATIENCE_SECONDS ? [TURNED_AWAY] : [];
  };
  const first = await prove({ ...awaiting, fatal });
  if (!first.unmet.includes(TURNED_AWAY)) return first;
  await secondStart.restartKubelet();
  return prove(awaiting);
}
