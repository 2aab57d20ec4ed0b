import type { Facts, MachineFacts } from '../facts/facts.ts';
import { hasParts } from '../facts/facts.ts';
import type { Failure } from '../facts/failures/failure.ts';
import type { Part } from '../facts/parts.ts';
import { PARTS } from '../facts/parts.ts';
import { type Finding, type Problem, type Severity, where } from '../model/finding.ts';
import type { JsonObject } from '../util/json.ts';

export interface Fault extends Problem {
  /** Where this one is milder than the check's worst. */
  severity?: Severity;
  /** The findings that it brings about, each as `ID` or `ID/KEY`. */
  explains?: string[];
  /** It also brings about any failure in whose message a daemon has one of these. */
  explainsWords?: string[];
  /** It is only what the daemon's words point to, and gives way to any other cause of the same symptom. */
  isLastResort?: boolean;
  /** In place of `remedy` and `inventory`, where the inventory has those keys already. */
  remedyIfDeclared?: string;
  /** In place of that, and with `inventory`, where they have other values, which may be the fault. */
  remedyIfDeclaredOtherwise?: string;
  /** The kubelet's field at fault, where one check looks at several. */
  field?: string;
}

export type CheckFinding = Finding & Fault;

/** How much of a node is looked at. Each includes those before it. */
export const DEPTHS = ['always', 'files', 'doctor'] as const;
export type Depth = (typeof DEPTHS)[number];

interface About {
  id: string;
  /** Its worst. An error means that the node is broken, or will be at its next restart or boot. */
  severity: Severity;
  /** For the manual. */
  summary: string;
  /**
   * `always` needs nothing that is not read anyway. `files` reads more, for `doctor` and to judge a plan.
   * `doctor` looks at what no plan changes.
   */
  when: Depth;
}

/**
 * One known fault. It looks at the node alone, whatever is declared, and finds nothing where a part that it needs is
 * absent.
 */
export interface Check extends About {
  /** `upgrade` is a kubelet's minor version. */
  (facts: MachineFacts, upgrade?: number): CheckFinding[];
  /** For the check's own file, where a plan or a run can tell the same fault from other evidence. */
  finding(fault: Fault): CheckFinding;
}

/** Without `needs`, it needs the kubelet and containerd. */
export function check<P extends Part = Part>(
  { needs, ...about }: About & { needs?: readonly P[] },
  find: (facts: Facts<P>, upgrade?: number) => Fault[],
): Check {
  const finding = (fault: Fault): CheckFinding => ({ id: about.id, severity: about.severity, ...fault });
  const run = (facts: MachineFacts, upgrade?: number): CheckFinding[] =>
    hasParts<P>(facts, needs ?? (PARTS as readonly P[])) ? find(facts, upgrade).map(finding) : [];
  return Object.assign(run, about, { finding });
}

/** A program's problem as a sentence: "LEAD: cause (file:line)." */
export function faultFrom(lead: string, { message, remedy, source, inventory }: Problem): Fault {
  const place = source && !message.includes(source.file) ? ` (${where(source)})` : '';
  return { message: `${lead}: ${message}${place}.`, remedy, source, inventory };
}

export function kubeletConfig(config: JsonObject): JsonObject {
  return { kubelet: { config } };
}

/** For a fault that nothing but these lines of an inventory fixes. */
export function declaring(inventory: JsonObject): Omit<Fault, 'message'> {
  return {
    remedy: 'Add these lines to the inventory, and run `provision apply`.',
    remedyIfDeclared: 'Run `provision apply`.',
    remedyIfDeclaredOtherwise:
      'Run `provision apply`. If this finding stays, the declared value is its cause: declare these lines in its place.',
    inventory,
  };
}
/** For `explains`. */
export const KUBELET_DOWN = ['kubelet-unhealthy'];
export const NODE_DOWN = ['node-not-ready'];
/** The words are runc's, where it has systemd's driver and is given a path for the other one. */
export const DRIVERS_DIFFER = { explains: ['container-in-wrong-cgroup'], explainsWords: ['slice:prefix:name'] };

export function downWithout(daemon: Part): string[] {
  return daemon === 'kubelet' ? KUBELET_DOWN : ['cri-not-answering'];
}

/** For a fault that is only what `failure` points to. `word` is what any other failure with that cause would have too. */
export function behind(
  failure: Failure,
  word = failure.said,
): Pick<Fault, 'explains' | 'explainsWords' | 'isLastResort'> {
  const explains = failure.of === 'daemon' ? daemonFailing(failure.daemon) : [];
  return { explains, explainsWords: [word, failure.said].filter(Boolean), isLastResort: true };
}

export function daemonFailing(daemon: Part): string[] {
  return [...downWithout(daemon), `unit-crash-looping/${daemon}.service`];
}

/** For the start of a sentence. */
export const DAEMON_NAMES: Record<Part, string> = { kubelet: 'The kubelet', containerd: 'containerd' };
