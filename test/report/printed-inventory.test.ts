import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { resolveInventory } from '../../src/inventory/load.ts';
import { sectionsOf } from '../../src/model/survey.ts';
import { printedInventory } from '../../src/report/printed-inventory.ts';
import { awkwardText, forAll } from '../support/property.ts';

const KEYS = {
  maxPods: (n: number) => ({ path: ['kubelet', 'config', 'maxPods'], value: 50 + n }),
  podsPerCore: (n: number) => ({ path: ['kubelet', 'config', 'podsPerCore'], value: n }),
  cpu: (n: number) => ({ path: ['kubelet', 'config', 'kubeReserved', 'cpu'], value: `${n}00m` }),
  dns: (n: number) => ({ path: ['kubelet', 'config', 'clusterDNS'], value: [`10.0.0.${n}`] }),
  sysctl: (n: number) => ({ path: ['kernel', 'sysctl', 'vm.swappiness'], value: n }),
  module: (n: number) => ({ path: ['kernel', 'modules', 'sctp'], value: n === 1 ? true : 'blocked' }),
  word: (n: number) => ({ path: ['kernel', 'cmdline'], value: [`iommu=${n}`], isPartOfList: true }),
  a: (n: number) => ({ path: ['kubelet', 'unit', 'Service', 'Environment'], value: [`A=${n}`], isPartOfList: true }),
  b: (n: number) => ({ path: ['kubelet', 'unit', 'Service', 'Environment'], value: [`B=${n}`], isPartOfList: true }),
};

/** 0 stands for a key that the host does not set. */
const adoptedOf = (choices: Record<string, number>) =>
  Object.entries(choices).flatMap(([key, n]) => (n ? { key, adopted: KEYS[key](n) } : []));

function print(hosts: { groups: string[]; values: object[] }[]) {
  const named = hosts.map(({ groups }, index) => ({
    name: `n${index}`,
    nodeName: `n${index}`,
    groups,
    ssh: { host: `n${index}` },
  }));
  const results = hosts.map(({ values }, index) => ({
    kind: 'survey',
    name: `n${index}`,
    unread: [],
    findings: [],
    values: values.map((value) => ({ ...value, meaning: JSON.stringify(value), source: { file: '/a' } })),
  }));
  return printedInventory({ name: 'fleet', hosts: named }, results);
}

test('each host resolves to exactly what it has, whatever its groups', () => {
  const choices = fc.record(Object.fromEntries(Object.keys(KEYS).map((key) => [key, fc.constantFrom(1, 1, 1, 0, 2)])));
  const host = fc.record({ groups: fc.subarray(['workers', 'gpu', 'rack']), role: fc.nat(3) });
  forAll(
    [fc.array(choices, { minLength: 4, maxLength: 4 }), fc.array(host, { minLength: 1, maxLength: 14 })],
    (roles, hosts) => {
      const all = hosts.map(({ groups, role }) => ({ groups, values: adoptedOf(roles[role]) }));
      const resolved = resolveInventory('printed.yaml', print(all)).hosts;
      expect(Object.fromEntries(resolved.map(({ name, spec }) => [name, spec]))).toEqual(
        Object.fromEntries(
          all.map(({ values }, index) => [`n${index}`, sectionsOf(values.map(({ adopted }) => adopted))]),
        ),
      );
    },
  );
});

test('200 hosts in nested groups take a few lines', () => {
  const many = (length: number, groups: string[], choices) =>
    Array.from({ length }, () => ({ groups, values: adoptedOf(choices) }));
  const text = print([
    ...many(110, [], { sysctl: 1 }),
    ...many(60, ['workers'], { sysctl: 1, maxPods: 1, cpu: 1 }),
    ...many(25, ['workers', 'gpu'], { sysctl: 1, maxPods: 2, cpu: 1 }),
    ...many(5, [], { sysctl: 2 }),
  ]);
  const { defaults, groups } = parse(text);
  expect(defaults).toEqual({ kernel: { sysctl: { 'vm.swappiness': 1 } } });
  expect(Object.keys(groups)).toEqual(['workers', 'gpu', 'like-n195']);
  expect(groups.gpu).toMatchObject({ parent: 'workers', kubelet: { config: { maxPods: 52 } } });
  expect(text.match(/maxPods/g)).toHaveLength(2);
});

test("a node's text in a comment stays a comment", () => {
  forAll([awkwardText], (text) => {
    const printed = print([{ groups: [], values: [{ key: `kernel.sysctl.${text}`, next: text, leftOut: text }] }]);
    expect(parse(printed)).toEqual({ version: 1, name: 'fleet', hosts: { n0: {} } });
  });
});
