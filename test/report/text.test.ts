import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { UNKNOWN } from '../../src/model/setting.ts';
import { problemsAsText } from '../../src/report/inventory.ts';
import { TextReport } from '../../src/report/text.ts';
import { lines } from '../support/files.ts';
import { FINDING, host, PLAN, plan, setting } from '../support/results.ts';

const report = new TextReport(false);
const HOLDS = setting('kubelet.flags.v', '2');
const DRIFTED = setting('kubelet.config.maxPods', 50, 20);

test('check lists the cause and then what is wrong, with its origin, and tallies the hosts', () => {
  const settings = [HOLDS, DRIFTED, setting('kubelet.config.port', 1, 1, UNKNOWN)];
  const hosts = [
    host({ status: 'drifted', settings, findings: [FINDING] }),
    host({ name: 'node2', settings: [HOLDS] }),
  ];
  expect(report.results('check', hosts, false)).toBe(
    lines(
      'node1  drifted',
      '  error  some-fault',
      '    It is broken.',
      '    This is why.',
      '    Fix: Fix it.',
      '  drifted  kubelet.config.maxPods',
      '    wanted 50, live 20, next 20 from /etc/default/kubelet:2',
      '  unchecked  kubelet.config.port',
      '    wanted 1, live unknown, next 1 from /etc/default/kubelet:2',
      '',
      'node2  ok',
      '',
      '`provision plan` shows what `provision apply` would do about the drift.',
      '',
      '2 hosts: 1 ok, 1 drifted',
    ),
  );
});

test('--verbose adds what holds, with its evidence', () => {
  expect(report.results('check', [host({ settings: [HOLDS] })], true)).toContain('ok  kubelet.flags.v = 2  observed');
});

test('plan shows each diff, and the reason for each action', () => {
  const text = report.results('plan', [host({ status: 'changed', settings: [DRIFTED], plan: PLAN })], false);
  expect(text.split('\n')).toEqual([
    'node1  would change',
    '  edit /var/lib/kubelet/config.yaml',
    '    @@ -2,1 +2,1 @@',
    '    -maxPods: 20',
    '    +maxPods: 50',
    expect.stringContaining('kubelet.service'),
    '    for kubelet.config.maxPods',
    '',
    '1 host: 1 would change',
    '',
  ]);
});

test('an action that disrupts pods says so', () => {
  const actions = [{ ...PLAN.actions[0], impact: 'recreate-pods' }];
  expect(report.results('plan', [host({ status: 'blocked', plan: plan({ actions }) })], false)).toContain(
    '(disrupts pods)',
  );
});

test('apply names its run, lists what it changed without diffs, and counts the rest', () => {
  const settings = [HOLDS, setting('kubelet.config.port', 1), setting('kubelet.config.podsPerCore', 1)];
  const result = host({ status: 'changed', run: 'r1', settings, unmetBefore: [HOLDS.key], plan: PLAN });
  expect(report.results('apply', [result], false)).toMatch(
    /^node1 {2}changed {2}run r1\n {2}edit .*\n.*\n {2}ok {2}kubelet\.flags\.v = 2.*\n {2}2 other settings held already/,
  );
});

test('check says so where nothing is declared', () => {
  expect(report.results('check', [host({ kind: 'check', settings: [] })], false)).toContain('Nothing is declared');
});

test('the changes of a run that was undone show only with --verbose', () => {
  const hosts = [host({ status: 'rolled-back', findings: [FINDING], plan: PLAN })];
  expect(report.results('apply', hosts, false)).not.toContain('config.yaml');
  expect(report.results('apply', hosts, true)).toContain('+maxPods: 50');
});

test('colour adds nothing but colour', () => {
  const hosts = [host({ status: 'changed', findings: [FINDING], plan: PLAN })];
  const colored = new TextReport(true).results('plan', hosts, false);
  expect(colored).toContain('\x1b[32m+maxPods: 50');
  expect(colored).toContain('\x1b[31m-maxPods: 20');
  expect(stripVTControlCharacters(colored)).toBe(report.results('plan', hosts, false));
});

test('control characters from a node do not reach the terminal', () => {
  const odd = 'a\x1b[2J\rb';
  const files = [{ ...PLAN.files[0], path: `/${odd}`, after: odd }];
  const result = host({
    settings: [setting(odd, 'x', odd)],
    findings: [{ ...FINDING, message: odd, remedy: odd }],
    plan: plan({ files }),
  });
  const text =
    report.results('check', [result], true) + report.progress({ host: 'node1', phase: 'changing', detail: odd });
  expect(text).toContain('a\uFFFD[2J\uFFFDb');
  expect(text).not.toMatch(/[^\P{Cc}\n]/u);
});

test("an inventory's faults come with file, line and column", () => {
  const problem = {
    file: 'a.yaml',
    line: 3,
    column: 5,
    key: 'kubelet.config.maxPod',
    message: 'unknown',
    remedy: 'Try maxPods.',
  };
  expect(problemsAsText([problem], false)).toBe(
    lines('a.yaml:3:5: kubelet.config.maxPod: unknown', '  Try maxPods.', '', '1 error; no host was contacted'),
  );
});
