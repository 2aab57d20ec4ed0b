// From a plan to a verdict: whether `apply` may go on.
import { withWaivers } from '../checks/diagnose.ts';
import type { Facts } from '../facts/facts.ts';
import { error, type Finding, isError, Refusal } from '../model/finding.ts';
import { allActions, describeOperation, disruptsPods, isEmpty, type Plan } from '../model/plan.ts';
import type { Outcome } from '../model/result.ts';
import type { Spec } from '../model/spec.ts';
import { assess } from './assess.ts';
import { makePlan } from './plan.ts';

export interface Permissions {
  /** Pods may be recreated. */
  disrupt: boolean;
  /** They may also be evicted first. */
  drain?: boolean;
  /** A new kernel command line may be booted. */
  reboot?: boolean;
  /** A node that answers to another inventory may be taken from it. */
  takeOver: boolean;
}

export function otherOwner(inventory: string, { records: { state } }: Facts): Finding | undefined {
  if (!state || state.inventory === inventory) return undefined;
  const message = `The node answers to the inventory "${state.inventory}", and this one is "${inventory}".`;
  return error('other-inventory', {
    message,
    remedy: "Pass --take-over to replace that inventory's settings with these.",
  });
}

/** Whether a plan may go ahead: `changed`, `blocked` or `refused`. */
export function verdictOn(
  plan: Plan,
  findings: Finding[],
  facts: Facts,
  { disrupt, drain }: Pick<Permissions, 'disrupt' | 'drain'>,
): Omit<Outcome, 'settings'> {
  const errors = findings.filter(isError);
  if (errors.length > 0) return { status: 'refused', findings: errors };
  const disruptive = allActions(plan).filter(disruptsPods);
  if (drain && disruptive.length > 0 && !facts.next.kubelet.awaitingJoin)
    return { status: 'changed', plan: { ...plan, drains: true }, findings };
  if (disrupt || disruptive.length === 0 || facts.containerd.containers.length === 0) {
    return { status: 'changed', plan, findings };
  }
  const blocked = error('needs-disrupt', {
    message: `The node runs pods, and the plan would disrupt them: ${disruptive.map(describeOperation).join('; ')}.`,
    remedy: 'Declare rollout.drain: true, or pass --disrupt.',
  });
  return { status: 'blocked', plan, findings: [blocked, ...findings] };
}

/** What `apply` would do. Only the status `changed` lets it go on. */
export function propose(
  inventory: string,
  spec: Spec,
  facts: Facts,
  { reboot, takeOver, ...disruption }: Permissions,
): Outcome {
  const current = assess(spec, facts);
  const owner = otherOwner(inventory, facts);
  if (owner && !takeOver) return { ...current, status: 'refused', findings: [owner] };
  try {
    const { plan, findings } = makePlan(inventory, spec, facts, reboot);
    const verdict = verdictOn(plan, withWaivers(findings, spec), facts, disruption);
    return verdict.status !== 'refused' && isEmpty(plan) ? current : { ...current, ...verdict };
  } catch (cause) {
    if (cause instanceof Refusal) return { ...current, status: 'refused', findings: cause.findings };
    throw cause;
  }
}
