// A starting kubelet may admit pods by the Node's allocatable figures, which are still those of the kubelet before it, and
// it never tries a static pod again. So one that makes the node larger can turn a static pod away. A second start cures
// that: by then the Node has the new figures, or the API server is down and the kubelet goes by its own.

import { hasParts, type MachineFacts } from '../../facts/facts.ts';
import { PARTS } from '../../facts/parts.ts';
import { error, type Finding } from '../../model/finding.ts';
import type { AffectedPod } from '../../model/plan.ts';
import type { Expectation } from '../expectation.ts';
import type { Proof } from '../poll.ts';
import { isTooSmallFor, staticPodsGone } from './pods.ts';
import type { Health } from './reading.ts';

const PATIENCE_SECONDS = 30;

export const SECOND_START = 'restart the kubelet again, for a static pod that it has turned away';

/** It only ends the first wait, and is never reported. */
const TURNED_AWAY = error('pods-harmed', { message: 'A static pod does not run.', remedy: 'Restart the kubelet.' });

export interface SecondStart {
  health: Health;
  announced?: AffectedPod[];
  restartKubelet(): Promise<void>;
}

/** Then the Node's figures from before the run are enough to turn a static pod away. */
export const wasTooSmall = ({ pods, node }: Health): boolean => isTooSmallFor(pods, node?.allocatable);

function turnedAway({ health, announced }: SecondStart, facts: MachineFacts): Finding[] {
  if (!hasParts(facts, PARTS) || !facts.kubelet.healthy || !facts.containerd.cri) return [];
  const { uptime, kubelet } = facts.system;
  const hasHadTime = kubelet.invocation !== health.kubelet && uptime - kubelet.startedAtUptime >= PATIENCE_SECONDS;
  return hasHadTime && staticPodsGone(health.pods, facts, announced).length > 0 ? [TURNED_AWAY] : [];
}

/** Proves `holds`. With `secondStart`, a kubelet that the run has started gets one where a static pod stays away. */
export async function proveWithSecondStart(
  holds: Expectation,
  prove: (expectation: Expectation) => Promise<Proof>,
  secondStart: SecondStart | undefined,
): Promise<Proof> {
  if (!secondStart) return prove(holds);
  const fatal = (facts: MachineFacts): Finding[] => {
    const own = holds.fatal?.(facts) ?? [];
    return own.length > 0 ? own : turnedAway(secondStart, facts);
  };
  const first = await prove({ ...holds, fatal });
  if (!first.unmet.includes(TURNED_AWAY)) return first;
  await secondStart.restartKubelet();
  return prove(holds);
}
