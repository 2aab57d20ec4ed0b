import { expect, test } from 'vitest';
import { inventoryAsJson, problemsAsJson } from '../../src/report/inventory.ts';
import { resultsAsJson } from '../../src/report/json.ts';
import { FINDING, host, PLAN, SOURCE, setting } from '../support/results.ts';

test('a result has exactly the members that scripts may rely on', () => {
  const settings = [setting('kubelet.config.maxPods', 50, 20)];
  const result = host({ status: 'changed', run: 'r1', settings, findings: [FINDING], plan: PLAN });
  const summary = expect.any(String);
  expect(JSON.parse(resultsAsJson('apply', [result]))).toEqual({
    version: 1,
    command: 'apply',
    hosts: [
      {
        name: 'node1',
        status: 'changed',
        run: 'r1',
        settings: [
          {
            key: 'kubelet.config.maxPods',
            path: ['kubelet', 'config', 'maxPods'],
            status: 'drifted',
            wanted: 50,
            live: 20,
            next: 20,
            evidence: 'observed',
            source: SOURCE,
          },
        ],
        findings: [FINDING],
        changes: [
          {
            kind: 'edit-file',
            impact: 'none',
            summary,
            path: '/var/lib/kubelet/config.yaml',
            diff: '@@ -2,1 +2,1 @@\n-maxPods: 20\n+maxPods: 50',
          },
          {
            kind: 'restart-unit',
            impact: 'restart',
            summary,
            unit: 'kubelet.service',
            reasons: ['kubelet.config.maxPods'],
          },
        ],
      },
    ],
  });
});

test('a host that gave no answer still has every list', () => {
  expect(JSON.parse(resultsAsJson('check', [host({ status: 'unreachable' })])).hosts).toEqual([
    { name: 'node1', status: 'unreachable', settings: [], findings: [], changes: [] },
  ]);
});

test('validate lists where each host is, and nothing of its keys or settings', () => {
  const ssh = { host: '192.0.2.10', port: 22, user: 'ops' };
  const hosts = [
    { name: 'db1', groups: ['databases'], ssh: { ...ssh, identityFile: '/keys/a' }, spec: { cgroup: {} } },
  ];
  expect(JSON.parse(inventoryAsJson({ name: 'production', hosts }))).toEqual({
    version: 1,
    command: 'validate',
    name: 'production',
    hosts: [{ name: 'db1', groups: ['databases'], ssh }],
  });
});

test('a bad inventory is a document too', () => {
  const errors = [{ file: 'a.yaml', line: 3, message: 'unknown key' }];
  expect(JSON.parse(problemsAsJson('plan', errors))).toEqual({ version: 1, command: 'plan', hosts: [], errors });
});
