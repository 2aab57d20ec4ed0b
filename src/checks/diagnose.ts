// From the checks' findings to a diagnosis: each root cause, followed by its symptoms.

import { isDeepStrictEqual } from 'node:util';
import type { MachineFacts } from '../facts/facts.ts';
import { type Finding, isError, rankOf } from '../model/finding.ts';
import type { Spec } from '../model/spec.ts';
import { getIn, type JsonObject, leaves } from '../util/json.ts';
import { mentions } from '../util/mentions.ts';
import { type CheckFinding, DEPTHS, type Depth } from './check.ts';
import { CHECKS } from './index.ts';

type Family = [root: CheckFinding, ...symptoms: CheckFinding[]];

export function withWaivers<T extends Finding>(findings: T[], { waive = {} }: Spec): T[] {
  return findings.map((finding) => {
    const name = [`${finding.id}/${finding.key}`, finding.id].find((one) => Object.hasOwn(waive, one));
    return name ? { ...finding, waived: waive[name] } : finding;
  });
}

/** Nobody is told to declare what is declared. */
function withRemedyFor(
  spec: Spec,
  { remedyIfDeclared, remedyIfDeclaredOtherwise, ...finding }: CheckFinding,
): CheckFinding {
  const { inventory = {}, ...rest } = finding;
  const lines = leaves(inventory).map(({ path, value }) => ({ value, declared: getIn(spec as JsonObject, path) }));
  if (lines.length === 0 || lines.some(({ declared }) => declared === undefined)) return finding;
  const hasThem = lines.every(({ value, declared }) => isDeepStrictEqual(value, declared));
  if (!hasThem && remedyIfDeclaredOtherwise) return { ...finding, remedy: remedyIfDeclaredOtherwise };
  if (remedyIfDeclared) return { ...rest, remedy: remedyIfDeclared };
  return hasThem ? { ...finding, remedy: `${finding.remedy} The inventory has these lines already.` } : finding;
}

/** What is waived explains nothing, so that it cannot hide a symptom. */
function explains(
  { explains: ids = [], explainsWords = [], waived }: CheckFinding,
  { id, key, said = '' }: CheckFinding,
): boolean {
  const isListed = ids.includes(id) || ids.includes(`${id}/${key}`);
  return waived === undefined && (isListed || explainsWords.some((word) => word === said || mentions(said, word)));
}

/** Each goes before the first symptom that has no other cause, or not at all. */
function withLastResorts(findings: CheckFinding[]): CheckFinding[] {
  const ordered = findings.filter(({ isLastResort }) => !isLastResort);
  for (const guess of findings.filter(({ isLastResort }) => isLastResort)) {
    const lacksCause = (symptom: CheckFinding, at: number): boolean =>
      !ordered.slice(0, at).some((cause) => explains(cause, symptom));
    const at = ordered.findIndex(
      (symptom, index) => explains({ ...guess, waived: undefined }, symptom) && lacksCause(symptom, index),
    );
    if (at !== -1) ordered.splice(at, 0, guess);
  }
  return ordered;
}

/** `findings` have their causes first. */
function byRootCause(findings: CheckFinding[]): Finding[] {
  const families: Family[] = [];
  for (const finding of withLastResorts(findings)) {
    const family = families.find((members) => members.some((cause) => explains(cause, finding)));
    if (family) family.push(finding);
    else families.push([finding]);
  }
  const rank = (family: Family): number => (family.some(isError) ? 0 : rankOf(family[0]));
  return families
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((family) =>
      family.map(({ explains: _ids, explainsWords: _words, isLastResort: _last, ...finding }, index): Finding => {
        if (index > 0) return { ...finding, causedBy: family[0].id };
        // A cause is as grave as the worst that it brings about.
        return family.some(isError) ? { ...finding, severity: 'error' } : finding;
      }),
    );
}

/** Of the checks down to `depth`, each as it stands. */
export function findingsOf(facts: MachineFacts, depth: Depth = 'always', upgrade?: number): CheckFinding[] {
  return CHECKS.filter(({ when }) => DEPTHS.indexOf(when) <= DEPTHS.indexOf(depth)).flatMap((find) =>
    find(facts, upgrade),
  );
}

export function diagnose(facts: MachineFacts, spec: Spec, depth: Depth, upgrade?: number): Finding[] {
  const findings = findingsOf(facts, depth, upgrade).map((finding) => withRemedyFor(spec, finding));
  return byRootCause(withWaivers(findings, spec));
}
