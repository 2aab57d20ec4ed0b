import { setTimeout as sleep } from 'node:timers/promises';
import { type Facts, observe } from '../facts/facts.ts';
import type { Reader } from '../facts/reader.ts';
import { error, type Finding, Refusal } from '../model/finding.ts';
import type { Outcome } from '../model/result.ts';
import { assess } from './assess.ts';
import { type Expectation, VITAL_SIGN } from './expectations.ts';

const POLL_MS = 1000;
/** A kubelet can answer healthz several times and then exit. */
const STAY_UP_MS = 5000;

export interface Proof {
  objections: Finding[];
  /** The last look at the node. Absent if it could never be read. */
  last?: { facts: Facts; outcome: Outcome };
}

/** Polls fresh facts until the expectation holds, a fatal sign shows, or time runs out. */
export async function prove(reader: Reader, expectation: Expectation, timeoutMs: number): Promise<Proof> {
  const deadline = Date.now() + timeoutMs;
  const firstInvocations = new Map<string, string>();
  let proof: Proof = { objections: [] };
  let goodSince: number | undefined;

  const judge = (facts: Facts): Proof & { fatal: Finding[] } => {
    const services = [facts.system.containerd, facts.system.kubelet].filter(({ name }) =>
      expectation.restarted.includes(name),
    );
    const fatal = expectation.fatal?.(facts) ?? [];
    const unwell = services.flatMap(({ name, pid, invocation }) => {
      const signs = VITAL_SIGN.get(name)?.(facts) ?? [];
      if (!firstInvocations.has(name)) firstInvocations.set(name, invocation);
      if (pid === 0 || firstInvocations.get(name) !== invocation) {
        const exited = { message: `${name} exited after its restart.`, remedy: `See \`journalctl -u ${name}\`.` };
        fatal.push(signs[0] ?? error('daemon-exited', exited));
      }
      return signs;
    });
    const objections = unwell.length > 0 ? unwell : expectation.objections(facts);
    // The run that is still open is this one, which is no fault.
    const records = { ...facts.records, unfinishedRun: undefined };
    return { fatal, objections, last: { facts, outcome: assess(expectation.spec, { ...facts, records }) } };
  };

  for (;;) {
    const lookedAt = Date.now();
    try {
      const { fatal, ...look } = await observe(reader, judge);
      if (fatal.length > 0) return { ...look, objections: fatal };
      proof = look;
    } catch (cause) {
      if (!(cause instanceof Refusal)) throw cause;
      proof = { ...proof, objections: cause.findings };
    }
    goodSince = proof.objections.length > 0 ? undefined : (goodSince ?? lookedAt);
    if (
      goodSince === undefined
        ? Date.now() > deadline
        : expectation.restarted.length === 0 || lookedAt - goodSince >= STAY_UP_MS
    )
      return proof;
    await sleep(POLL_MS);
  }
}
