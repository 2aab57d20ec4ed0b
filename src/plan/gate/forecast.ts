// Finds every difference that a plan's restarts would load, declared or not, and puts each to the rules of its effects.

import { isDeepStrictEqual } from 'node:util';
import { containerdDifferences } from '../../facts/containerd/differences.ts';
import { type Difference, kubeletDifferences } from '../../facts/differences.ts';
import type { Facts } from '../../facts/facts.ts';
import { activePodsOf, namesOf } from '../../facts/pods.ts';
import { CRI_PLUGINS } from '../../kubernetes/containerd/keys.ts';
import { CONTAINERD, KUBELET } from '../../model/daemons.ts';
import type { Effect } from '../../model/effects.ts';
import { error, type Finding, warning, where } from '../../model/finding.ts';
import type { Setting } from '../../model/setting.ts';
import { type Json, type JsonObject, listIn } from '../../util/json.ts';
import { quoteValue } from '../../util/redact.ts';
import { RULES } from './effects.ts';
import { type Consequences, combined, type Disruption, type Proposal } from './proposal.ts';
import { writesManifests } from './static-pods.ts';

/** From here on a restarted kubelet carries over the readiness of its pods. */
const FIRST_TO_KEEP_READINESS = 35;

export interface Forecast extends Required<Consequences> {
  disruptions: (Disruption & { unit: string })[];
}

function judged(proposal: Proposal, differences: Difference[], anyway: Effect[] = []): Required<Consequences> {
  const due = new Set([...anyway, ...differences.flatMap(({ effects }) => effects)]);
  const having = (effect: Effect): Difference[] => differences.filter(({ effects }) => effects.includes(effect));
  return combined([...due].map((effect) => RULES[effect](proposal, having(effect))));
}

/** Those that turn on what runs, so that even a restart with no difference can meet them. */
function dueAtEveryStart({ before }: Proposal): Effect[] {
  const filesMayBeAhead = before.kubelet.process !== undefined && !before.kubelet.process.config;
  return ['admission', 'node-name', ...(filesMayBeAhead ? (['eviction', 'static-pods'] as const) : [])];
}

/** Where the message cannot say what the edit is, this tells it from a later one. */
function evidenceOf({ key = '', config, to, source }: Difference, { files }: Facts): string[] | undefined {
  if (!config && to !== undefined) return [`It becomes ${quoteValue(key, to)}`];
  const entry = source && (!config || config.field.secret) ? files.stat(source.file) : undefined;
  // biome-ignore lint/style/noRestrictedGlobals: it only spells the node's time, and reads no clock
  return entry && [`${source?.file} was last changed at ${new Date(entry.changedAt * 1000).toISOString()}`];
}

function undeclared(proposal: Proposal, daemon: string, differences: Difference[]): Finding[] {
  const covers = ({ key, declaresFile, decides }: Setting, difference: Difference): boolean =>
    (decides !== undefined && `${difference.key}.`.startsWith(`${decides}.`)) ||
    key === difference.key ||
    key.startsWith(`${difference.key}.`) ||
    (declaresFile !== undefined && declaresFile === difference.source?.file);
  const managed = [...proposal.settings, ...proposal.withdrawn];
  return differences
    .filter((difference) => !managed.some((setting) => covers(setting, difference)))
    .filter(({ effects }) => !effects.includes('cgroup-driver'))
    .map((difference) => {
      const { what, source } = difference;
      const message = `Restarting ${daemon} also changes ${what}${source ? ` (${where(source)})` : ''}, which is not declared.`;
      const evidence = evidenceOf(difference, proposal.before);
      const remedy = 'If that change is not wanted, revert it on the node first. Undoing the run would not revert it.';
      return judged(proposal, [difference]).disruptions.some(({ pods }) => pods.length > 0)
        ? warning('pending-edit-disrupts', { message: `${message} That disrupts pods.`, evidence, remedy, source })
        : warning('pending-edit-loaded', { message, evidence, remedy, source });
    });
}

function brieflyUnready({ before }: Proposal): Finding[] {
  if (before.kubelet.installed.minor >= FIRST_TO_KEEP_READINESS || !before.kubelet.healthy) return [];
  const pods = activePodsOf(before).filter(({ inCluster }) => inCluster?.ready && inCluster.hasReadinessProbe);
  if (pods.length === 0) return [];
  return [
    warning('pods-briefly-unready', {
      message:
        'A kubelet before 1.35 marks pods that have a readiness probe as unready when it restarts, until it has probed them again.',
      evidence: namesOf(pods),
      remedy: 'Keep rollout.batch small enough that each Service has ready pods on other nodes.',
    }),
  ];
}

/** Such as from a declared environment file. No drain helps with a restart that someone else makes later. */
function harmAtNextStart(proposal: Proposal): Finding[] {
  const { before, after, restarted } = proposal;
  const pending = kubeletDifferences(before, before);
  const added = kubeletDifferences(before, after).filter(
    (one) => !pending.some((old) => isDeepStrictEqual(old.to, one.to) && old.key === one.key),
  );
  const { findings, disruptions } = judged({ ...proposal, restarted: [...restarted, KUBELET] }, added);
  const deferred = disruptions
    .filter(({ pods }) => pods.length > 0)
    .map(({ reason, source }) =>
      error('pending-edit-disrupts', {
        message: `The plan does not restart the kubelet, and its files would disrupt pods at the next restart: ${reason}.`,
        remedy: 'Add `restart: [kubelet]` to that file, so that the run can drain the node and verify the change.',
        source,
      }),
    );
  return [...findings, ...deferred];
}

function ofKubelet(proposal: Proposal): Required<Consequences> {
  const { before, after, restarted, plan } = proposal;
  const manifests: Effect[] = writesManifests(proposal) ? ['static-pods'] : [];
  if (!restarted.includes(KUBELET)) {
    // Before the join, the kubelet's first start is what the files have to be good for.
    if (after.next.kubelet.awaitingJoin) return judged(proposal, kubeletDifferences(before, after), manifests);
    return combined([judged(proposal, [], manifests), { findings: harmAtNextStart(proposal) }]);
  }
  const differences = kubeletDifferences(before, after);
  return combined([
    { findings: before.kubelet.process ? undeclared(proposal, 'the kubelet', differences) : [] },
    judged(proposal, differences, [...dueAtEveryStart(proposal), ...manifests]),
    { findings: plan.reboot ? [] : brieflyUnready(proposal) },
  ]);
}

/** That is the plan's own repair, and nobody's pending edit. */
function onlyEnablesCri({ before, after }: Proposal, { key }: Difference): boolean {
  if (key !== 'containerd.config.disabled_plugins') return false;
  const disabledIn = (settings: JsonObject): Json[] => listIn(settings, ['config', 'disabled_plugins']);
  const old = disabledIn(before.containerd.started.settings ?? before.next.containerd.settings);
  const others = old.filter((name) => !CRI_PLUGINS.includes(String(name)));
  return isDeepStrictEqual(others, disabledIn(after.next.containerd.settings));
}

function ofContainerd(proposal: Proposal): Required<Consequences> {
  const differences = proposal.restarted.includes(CONTAINERD)
    ? containerdDifferences(proposal.before, proposal.after)
    : [];
  const others = differences.filter((difference) => !onlyEnablesCri(proposal, difference));
  return combined([{ findings: undeclared(proposal, 'containerd', others) }, judged(proposal, differences)]);
}

export function forecast(proposal: Proposal): Forecast {
  const byUnit = { [CONTAINERD]: ofContainerd(proposal), [KUBELET]: ofKubelet(proposal) };
  const disruptions = Object.entries(byUnit).flatMap(([unit, consequences]) =>
    consequences.disruptions.filter(({ pods }) => pods.length > 0).map((disruption) => ({ ...disruption, unit })),
  );
  return { ...combined(Object.values(byUnit)), disruptions };
}
