import { expect, test } from 'vitest';
import { resultsAsJson } from '../../src/report/json.ts';
import { TextReport } from '../../src/report/text.ts';
import { lines } from '../support/files.ts';
import { host } from '../support/results.ts';

const CAUSE = {
  id: 'swap-is-on',
  severity: 'error',
  message: 'Swap is on.',
  remedy: 'Declare this.',
  inventory: { swap: false },
};
const symptom = (said) => ({
  id: 'kubelet-unhealthy',
  severity: 'error',
  causedBy: CAUSE.id,
  message: 'It is down.',
  said,
  remedy: 'See its log.',
});
const WARNING = { id: 'reboot-pending', severity: 'warning', message: 'A boot changes it.', remedy: 'Reboot.' };
const text = (results, width?, command = 'doctor') => new TextReport(false, width).results(command, results, false);

test('hosts with one fault share a block; errors come first, and the fix after the symptoms', () => {
  const results = [
    host({ name: 'a', findings: [{ ...WARNING, waived: 'until March' }] }),
    host({ name: 'b', status: 'drifted', findings: [CAUSE, symptom('pid 1'), WARNING] }),
    host({ name: 'c', status: 'drifted', findings: [CAUSE, symptom('pid 2')] }),
    host({ name: 'd' }),
  ];
  expect(text(results)).toBe(
    lines(
      'b, c  error  swap-is-on',
      '  As seen on b:',
      '  Swap is on.',
      '  so: error  kubelet-unhealthy',
      '    It is down. It said: pid 1',
      '  Fix: Declare this.',
      '    swap: false',
      '',
      'b  warning  reboot-pending',
      '  A boot changes it.',
      '  Fix: Reboot.',
      '',
      'a  waived  reboot-pending',
      '  A boot changes it.',
      '  Accepted: until March',
      '',
      'In an inventory, such lines go under `defaults`, a group or a host. If you have none yet, `provision survey --print-inventory` writes one.',
      '',
      '4 hosts: 2 with no error, 2 with errors',
    ),
  );
});

test('a long list of hosts is cut short', () => {
  const results = Array.from({ length: 200 }, (_, index) => host({ name: `n${index}`, findings: [WARNING] }));
  expect(text(results, 80)).toMatch(/^n0, n1, n2, n3, n4 and 195 more {2}warning/);
});

test('on a terminal, lines break at spaces, and never inside a path', () => {
  const path = `/${'long/'.repeat(12)}file.conf:3`;
  const shown = text([host({ findings: [{ ...WARNING, message: `${'word '.repeat(20)}${path} ends it.` }] })], 40);
  expect(shown.split('\n').filter((line) => line.length > 40)).toEqual([`  ${path}`]);
});

const EXPLANATION = {
  key: 'kubelet.config.maxPods',
  wanted: 60,
  live: 110,
  evidence: 'inferred',
  next: 70,
  sources: [
    { value: 110 },
    { value: 70, source: { file: '/etc/default/kubelet', line: 1 }, note: '--max-pods', wins: true },
  ],
  ignored: [{ value: 42, source: { file: '/a.yaml', line: 3 }, reason: 'it has the wrong suffix' }],
  notes: [],
};

test('an explanation is shown once for the hosts that share it', () => {
  const results = ['a', 'b'].map((name) => host({ name, explanations: [EXPLANATION] }));
  expect(text(results, 80, 'explain')).toBe(
    lines(
      'a, b  kubelet.config.maxPods',
      '  wanted  60',
      '  live    110  (inferred)',
      '  next    70',
      '  Read in this order; > decides:',
      '    110  the default',
      '  > 70   /etc/default/kubelet:1  (--max-pods)',
      '  Ignored:',
      '    42   /a.yaml:3',
      '         it has the wrong suffix',
      '',
      '2 hosts: 2 read',
    ),
  );
});

test('a key that names a secret hides its values in both reports', () => {
  const secret = {
    ...EXPLANATION,
    key: 'kernel.cmdline.iscsi_password',
    live: 'hunter2',
    sources: [{ value: 'hunter2' }],
  };
  const results = [host({ explanations: [secret] })];
  expect(text(results, 80, 'explain') + resultsAsJson('explain', results)).not.toContain('hunter2');
});
