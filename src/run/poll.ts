// Watches a node until an `Expectation` holds.
import { setTimeout as sleep } from 'node:timers/promises';
import { DAEMON_CHECK_BY_UNIT } from '../checks/daemons.ts';
import type { MachineFacts } from '../facts/facts.ts';
import type { Snapshot } from '../facts/observe.ts';
import type { Reader } from '../facts/reader.ts';
import { complaintOf, crashesOf, hasFailed, serviceOf } from '../facts/services.ts';
import type { Service } from '../facts/systemd/service.ts';
import { error, type Finding, Refusal } from '../model/finding.ts';
import type { Comparison } from '../plan/compare.ts';
import { compare } from '../plan/compare.ts';
import type { HostContext } from './context.ts';
import type { Expectation } from './expectation.ts';
import { readNode } from './read-node.ts';

const POLL_MS = 1000;
const LONGEST_PAUSE_MS = 5000;
/** A kubelet can answer healthz several times and then exit. */
const STAY_UP_MS = 5000;
const STAY_UP_POLL_MS = 2500;
const LONGEST_AWAIT_MS = 60_000;

/** The node at one poll. */
export interface Poll {
  node: Snapshot<never>;
  uptime: number;
  comparison: Comparison;
  remarks: Finding[];
}

export interface Proof {
  unmet: Finding[];
  /** Absent if the node could never be read. */
  last?: Poll;
}

interface Progress {
  unmet: Finding[];
  fatal: Finding[];
  /** Of the units that must stay up. */
  invocations: string[];
  /** Something that the expectation has as `awaited` is still to come. */
  awaiting: boolean;
  tooEarly: boolean;
}

/** Whether a started unit has ended. `earlier` is its invocation at the last poll. */
function exited(facts: MachineFacts, service: Service, earlier = service.invocation, since = Infinity): Finding[] {
  const { name, pid, invocation } = service;
  const daemonCheck = DAEMON_CHECK_BY_UNIT.get(name);
  const crashed = since < Infinity && crashesOf(facts, service).some((uptime) => uptime > since);
  // Any other unit may be one that does its job and ends.
  if (invocation === earlier && !crashed && !(daemonCheck ? pid === 0 : hasFailed(service))) return [];
  const signs = daemonCheck?.(facts) ?? [];
  if (signs.length > 0) return signs;
  const message = `${name} exited after its start.`;
  return [
    error('daemon-exited', { message, said: complaintOf(facts, service), remedy: `See \`journalctl -u ${name}\`.` }),
  ];
}

function progressOf(facts: MachineFacts, expectation: Expectation, earlier: string[]): Progress {
  const services = expectation.staysUp.map((name) => serviceOf(facts, name));
  const exits = services.flatMap((service, index) => exited(facts, service, earlier[index], expectation.stayedUpUntil));
  const unhealthy = services.flatMap(({ name }) => DAEMON_CHECK_BY_UNIT.get(name)?.(facts) ?? []);
  return {
    // In a boot the daemons start in their own time, and may need a second try.
    fatal: [...(expectation.fatal?.(facts) ?? []), ...(expectation.afterBoot ? [] : exits)],
    // Only the most basic kind: while a daemon is down, its settings say nothing new.
    unmet: [exits, unhealthy, expectation.unmet(facts)].find((findings) => findings.length > 0) ?? [],
    invocations: services.map(({ invocation }) => invocation),
    awaiting: expectation.awaited?.some((check) => check(facts).length > 0) ?? false,
    tooEarly: expectation.tooEarly?.(facts) ?? false,
  };
}

async function pollOnce(reader: Reader, expectation: Expectation, earlier: string[]): Promise<[Progress, Poll]> {
  const node = await readNode(reader, expectation.spec);
  return node.evaluate((facts) => {
    const progress = progressOf(facts, expectation, earlier);
    // The run that is still open is this one, which is no fault.
    const comparison = compare(expectation.spec, { ...facts, records: { ...facts.records, unfinishedRun: undefined } });
    return [progress, { node, uptime: facts.system.uptime, comparison, remarks: expectation.remarks?.(facts) ?? [] }];
  });
}

/** Polls fresh facts until the expectation holds, a fatal sign shows, or time runs out. */
export async function prove(
  reader: Reader,
  expectation: Expectation,
  timeoutMs: number,
  { signal, report, host }: Partial<Pick<HostContext, 'signal' | 'report' | 'host'>> = {},
): Promise<Proof> {
  const start = Date.now();
  const { staysUp, watchMs } = expectation;
  // A watch follows a verify, in which the units have shown that they stay up.
  const longest = Math.max(STAY_UP_MS, Math.min(expectation.stayUpMs ?? 0, timeoutMs));
  const stayUpMs = staysUp.length > 0 && watchMs === undefined ? longest : 0;
  // Each poll is a heartbeat for the watchdog of an open run.
  const longestPauseMs = Math.max(POLL_MS, (host?.timeouts.confirm ?? Infinity) / 4);
  let progress: Progress = { unmet: [], fatal: [], invocations: [], awaiting: false, tooEarly: false };
  let last: Poll | undefined;
  let goodSince: number | undefined;
  let lastGood = start;
  for (;;) {
    const polledAt = Date.now();
    try {
      [progress, last] = await pollOnce(reader, expectation, progress.invocations);
    } catch (cause) {
      if (!(cause instanceof Refusal)) throw cause;
      progress = { ...progress, unmet: cause.findings };
    }
    const { fatal, unmet, awaiting, tooEarly } = progress;
    if (fatal.length > 0) return { unmet: fatal, last };
    if (unmet.length === 0 && goodSince === undefined && stayUpMs > 0)
      report?.('verifying', `watching that ${staysUp.join(' and ')} ${staysUp.length > 1 ? 'stay' : 'stays'} up`);
    goodSince = unmet.length > 0 ? undefined : (goodSince ?? polledAt);
    const elapsed = Date.now() - start;
    const watching = polledAt - start < (watchMs ?? 0);
    // Whatever goes wrong late in a long watch gets the whole time to right itself.
    if (goodSince !== undefined && watching) lastGood = Date.now();
    const settled = goodSince !== undefined && polledAt - goodSince >= stayUpMs && !watching && !tooEarly;
    if (settled && !(awaiting && elapsed < Math.min(timeoutMs, LONGEST_AWAIT_MS))) return { unmet, last };
    if (goodSince === undefined && Date.now() - lastGood > timeoutMs) return { unmet, last };
    // A node that is slow to answer is busy starting its daemons, and is left half of its time for that.
    const forNode = goodSince === undefined || watching ? Math.min(Date.now() - polledAt, LONGEST_PAUSE_MS) : 0;
    // A unit that exits between two polls has another invocation at the second, so few of them are enough.
    const toStayUp = goodSince === undefined ? 0 : Math.min(goodSince + stayUpMs - Date.now(), STAY_UP_POLL_MS);
    await sleep(Math.min(Math.max(toStayUp > 0 ? toStayUp : POLL_MS, forNode), longestPauseMs), undefined, { signal });
  }
}
