// `survey --print-inventory`: the nodes as they are, as an inventory.

import { Document, isMap, isScalar, visit, Scalar as YamlScalar } from 'yaml';
import type { SurveyedHost } from '../fleet/differences.ts';
import { surveyedHosts } from '../fleet/differences.ts';
import { connectionOf, groupsToReuse, knownGroups, nameInInventory } from '../inventory/surveyed/hosts.ts';
import type { Values } from '../inventory/surveyed/layers.ts';
import { layersOf } from '../inventory/surveyed/layers.ts';
import type { Remark } from '../inventory/surveyed/values.ts';
import { valuesToDeclare } from '../inventory/surveyed/values.ts';
import type { HostResult } from '../model/result.ts';
import type { Inventory } from '../model/spec.ts';
import type { Adopted } from '../model/survey.ts';
import { sectionsOf } from '../model/survey.ts';
import type { Json, JsonObject } from '../util/json.ts';
import { samePath } from '../util/json.ts';
import { HIDDEN } from '../util/redact.ts';
import { wrapped } from './page.ts';
import { safe, show } from './words.ts';

const HOSTS_NAMED = 3;
const SECTION_ORDER = ['ssh', 'nodeName', 'cgroup', 'kubelet', 'containerd', 'kernel'];
const COMMENT_WIDTH = 118;

function tagged(template: string): Json {
  return Object.assign(new YamlScalar(template), { tag: '!template', type: 'QUOTE_DOUBLE' }) as unknown as Json;
}

/** Where a layer only withdraws under one key, such as `kubelet.config`, one null does for all. */
function withNullsJoined(values: Adopted[], inherited: Adopted[]): Adopted[] {
  const sectionOf = ({ path }: Adopted): string => path.slice(0, 2).join('.');
  const isEmptied = (one: Adopted): boolean => {
    const [own = [], theirs = []] = [values, inherited].map((all) =>
      all.filter((other) => sectionOf(other) === sectionOf(one)),
    );
    const isWithdrawn = ({ path }: Adopted): boolean => own.some((other) => samePath(other.path, path));
    return own.length > 1 && own.every(({ value }) => value === null) && theirs.every(isWithdrawn);
  };
  return values.map((one) => (isEmptied(one) ? { path: one.path.slice(0, 2), value: null } : one));
}

function layerOf(values: Values, inherited: Values[] = []): JsonObject {
  const all = withNullsJoined(
    [...values.values()],
    inherited.flatMap((layer) => [...layer.values()]),
  )
    .map((one) => (one.template ? { ...one, value: tagged(one.template) } : one))
    .sort((a, b) => SECTION_ORDER.indexOf(a.path[0] ?? '') - SECTION_ORDER.indexOf(b.path[0] ?? ''));
  return sectionsOf(all);
}

function comment(text: string, indent = ''): string[] {
  const lines = wrapped(safe(text).replace(/\s/g, ' '), COMMENT_WIDTH - indent.length);
  return lines.map((line) => `# ${indent}${line}`);
}

function remarkLines({ key, value, reason, hosts }: Remark, total: number): string[] {
  const more = hosts.length > HOSTS_NAMED ? ` and ${hosts.length - HOSTS_NAMED} more` : '';
  const where = hosts.length === total ? 'all hosts' : `${hosts.slice(0, HOSTS_NAMED).join(', ')}${more}`;
  const shown = value === undefined || value === HIDDEN ? '' : `: ${show(value)}`;
  return [...comment(`${key}${shown}, on ${where}`), ...comment(reason, '  ')];
}

/** Under the name of the inventory that the nodes answer to, `apply` would withdraw what this one lacks, unasked. */
function nameAndWarning(fallback: string, hosts: SurveyedHost[]): { name: string; warning?: string } {
  const owners = [...new Set(hosts.flatMap(({ owner }) => owner?.inventory ?? []))];
  const [name = fallback] = owners;
  if (owners.length <= 1 && !hosts.some(({ owner }) => owner?.wouldLose)) return { name };
  return {
    name: `${name}-surveyed`,
    warning: `Some of these nodes are managed by ${owners.map((owner) => `"${owner}"`).join(' or ')}, and a survey does not see all that an inventory can declare, such as files and secrets. With --take-over, apply would withdraw the rest. Read its plan first.`,
  };
}

function asYaml(content: JsonObject): string {
  const document = new Document(content, { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar);
    },
    Pair(_, { key, value }) {
      if (isScalar(key) && key.value === 'ssh' && isMap(value)) value.flow = value.items.length <= 3;
    },
  });
  return document.toString({ lineWidth: 120, flowCollectionPadding: false });
}

/** Empty where no host could be read. */
export function printedInventory(inventory: Inventory, results: HostResult[]): string {
  const surveyed = surveyedHosts(results);
  if (surveyed.length === 0) return '';
  const { wanted, remarks } = valuesToDeclare(surveyed);
  const hosts = inventory.hosts.filter(({ name }) => wanted.has(name));
  const reused = groupsToReuse(inventory, hosts);
  const fromAnsible = new Set(reused.flatMap(({ members }) => members));
  const connections = new Map(hosts.map((host) => [host.name, connectionOf(host, fromAnsible.has(host.name))]));
  for (const [name, { shared }] of connections) wanted.set(name, new Map([...shared, ...(wanted.get(name) ?? [])]));
  const layers = layersOf(wanted, knownGroups(hosts));

  const above = (members: string[], among = layers.groups): Values[] => [
    layers.defaults,
    ...among.filter((group) => group.members.includes(members[0] ?? '')).map(({ values }) => values),
  ];
  const groups = layers.groups.map(({ name, parent, members, values }, index) => {
    const given = new Set([
      ...reused.filter(({ ours }) => ours === name).flatMap((group) => group.members),
      ...layers.groups.filter((group) => group.parent === name).flatMap((group) => group.members),
    ]);
    const listed = members.filter((member) => !given.has(member)).map(nameInInventory);
    const sections = layerOf(values, above(members, layers.groups.slice(0, index)));
    return [name, { ...(parent && { parent }), ...(listed.length > 0 && { hosts: listed }), ...sections }];
  });
  const entries = hosts.flatMap(({ name }) => {
    const values = new Map([...(connections.get(name)?.ofHost ?? []), ...(layers.hosts.get(name) ?? [])]);
    const isListed = fromAnsible.has(name) || layers.groups.some(({ members }) => members.includes(name));
    return values.size === 0 && isListed ? [] : [[nameInInventory(name), layerOf(values, above([name]))]];
  });

  const { name, warning } = nameAndWarning(inventory.name || 'production', surveyed);
  const { ansible = '', bastion } = inventory.hostsFrom ?? {};
  const mapping = Object.fromEntries(reused.map(({ theirs, ours }) => [theirs, ours]));
  const sections = {
    hostsFrom: reused.length > 0 ? { ansible, groups: mapping, ...(bastion !== undefined && { bastion }) } : {},
    defaults: layerOf(layers.defaults),
    groups: Object.fromEntries(groups),
    hosts: Object.fromEntries(entries),
  };
  const unread = results.filter((result) => !wanted.has(result.name)).map((result) => result.name);
  const partly = results
    .filter(({ findings }) => findings.some(({ id }) => id === 'survey-incomplete'))
    .map((result) => result.name);
  const head = [
    ...comment('What the nodes run with, as `provision survey` found it. Defaults are left out.'),
    ...(unread.length > 0 ? comment(`These hosts could not be read, and are left out: ${unread.join(', ')}.`) : []),
    ...(partly.length > 0
      ? comment(
          `Only some settings of these hosts could be read, so the others are not declared for them: ${partly.join(', ')}. Repair what \`provision doctor\` finds there, and survey again.`,
        )
      : []),
    ...(warning ? comment(warning) : []),
  ];
  const parts = [
    `${head.join('\n')}\n${asYaml({ version: 1, name })}`,
    ...Object.entries(sections).flatMap(([key, value]) =>
      Object.keys(value).length > 0 ? asYaml({ [key]: value }) : [],
    ),
  ];
  const foot = [
    ...comment('This inventory changes no value on the nodes. To have `provision apply` fix a key below, declare it.'),
    ...comment('These are set on the nodes, and are not declared:'),
    ...remarks.flatMap((remark) => remarkLines(remark, hosts.length)),
  ];
  return [...parts, ...(remarks.length > 0 ? [`${foot.join('\n')}\n`] : [])].join('\n');
}
