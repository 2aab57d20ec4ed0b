// Where the hosts differ, as text and as JSON.

import type { Camp, KeyAcrossFleet } from '../fleet/differences.ts';
import { differencesAmong, keysAcrossFleet, surveyedHosts } from '../fleet/differences.ts';
import { where } from '../model/finding.ts';
import type { HostResult } from '../model/result.ts';
import type { Surveyed } from '../model/survey.ts';
import type { Json, JsonObject } from '../util/json.ts';
import type { Page } from './page.ts';
import { hanging, inset, prose } from './page.ts';
import { count, printable, safe, show } from './words.ts';

const NAMED = 3;
const WIDEST_COLUMN = 30;

/** A host's own value stands for those of the others. */
function valueText({ key, isOwn }: KeyAcrossFleet, camp: Camp): string {
  const value = camp[0]?.value;
  if (!value || (value.next === null && !value.isPending)) return 'not set';
  const each = isOwn && camp.some((other) => other.value?.meaning !== value.meaning) ? `each its own, such as ` : '';
  return (
    each + (value.isPending ? `live ${show(value.live, key)}, next ${show(value.next, key)}` : show(value.next, key))
  );
}

/** The first host's file, and whether it speaks for the others. */
function originText(camp: Camp): string {
  const originOf = ({ value }: Camp[number]): string => {
    if (value?.source) return where(value.source);
    return !value || value.isFact || value.next === null ? '' : 'the default';
  };
  const first = camp.find(originOf);
  if (!first) return '';
  return camp.every((one) => originOf(one) === originOf(first))
    ? originOf(first)
    : `${originOf(first)} on ${first.name}`;
}

function namesText({ verbose }: Page, camp: Camp, isLargest: boolean): string {
  const names = camp.map(({ name }) => name);
  if (verbose || names.length <= NAMED) return names.join(', ');
  return isLargest
    ? count(names.length, 'host')
    : `${names.slice(0, NAMED).join(', ')} and ${names.length - NAMED} more`;
}

function inColumn(cells: string[], index: number): string {
  return (cells[index] ?? '').padEnd(Math.min(WIDEST_COLUMN, Math.max(...cells.map(({ length }) => length))));
}

function differenceLines(page: Page, difference: KeyAcrossFleet): string[] {
  const { bold, dim, yellow } = page.colors;
  const { camps, key } = difference;
  const names = camps.map((camp) => namesText(page, camp, camp === camps.at(-1)));
  const values = camps.map((camp) => printable(valueText(difference, camp)));
  const rows = camps.flatMap((camp, index) => {
    const [hosts, origin] = [inColumn(names, index), printable(originText(camp))];
    const rest = origin ? `${inColumn(values, index)}  ${dim(origin)}` : values[index];
    return inset(page, (inner) => hanging(inner, `${camp === camps.at(-1) ? hosts : yellow(hosts)}  ${rest}`));
  });
  return [bold(safe(key)), ...rows];
}

export function surveyBlocks(page: Page, results: HostResult[]): string[][] {
  const hosts = surveyedHosts(results);
  if (hosts.length === 0) return [];
  const keys = keysAcrossFleet(hosts);
  const differences = differencesAmong(keys);
  const common = keys.filter(({ camps }) => camps.length === 1);
  // One host has nothing to differ from, so all of it is shown.
  const showsCommon = page.verbose || hosts.length === 1;
  const commonLines = (showsCommon ? common : []).flatMap((one) => {
    const [camp = []] = one.camps;
    return hanging(
      page,
      `${safe(one.key)} = ${printable(valueText(one, camp))}  ${page.colors.dim(printable(originText(camp)))}`.trimEnd(),
    );
  });
  const agreed = `agree on ${differences.length === 0 ? `all ${common.length} keys` : `the other ${common.length}`}${showsCommon ? '' : ', which --verbose lists'}`;
  const summary = `The hosts ${differences.length === 0 ? '' : `differ in ${count(differences.length, 'key')}, and `}${agreed}.`;
  return [
    ...differences.map((difference) => differenceLines(page, difference)),
    ...(showsCommon ? [commonLines] : []),
    ...(hosts.length > 1 ? [prose(page, summary)] : []),
  ];
}

function valuesIn(value: Surveyed | undefined): JsonObject {
  const { live = null, next = null, evidence = 'unknown', source } = value ?? {};
  return { live, next, evidence, ...(source && { source: { ...source } }) };
}

/** The members of `survey --json` beside `hosts`. */
export function surveyAsJson(results: HostResult[]): JsonObject {
  const keys = keysAcrossFleet(surveyedHosts(results));
  const campReport = (camp: Camp): Json => ({
    hosts: camp.map(({ name }) => name),
    ...valuesIn(camp[0]?.value),
  });
  return {
    differences: differencesAmong(keys).map(({ key, camps }) => ({ key, values: camps.map(campReport) })),
    common: keys
      .filter(({ camps }) => camps.length === 1)
      .map(({ key, isOwn, camps }) => ({ key, isOwn, ...valuesIn(camps[0]?.[0]?.value) })),
  };
}
