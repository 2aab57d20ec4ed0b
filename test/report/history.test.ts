import { expect, test } from 'vitest';
import { resultsAsJson } from '../../src/report/json.ts';
import { TextReport } from '../../src/report/text.ts';
import { entry, RECORD_ONLY, runId } from '../support/journal.ts';
import { FINDING, host, PLAN } from '../support/results.ts';

const found = (...settings) => ({ before: { settings, down: [], awaitingJoin: false } });
const setting = (key: string, wanted, live, next = live) => ({ key, wanted, live, next });
const file = (path: string, forTrial?: boolean) => ({ path, target: path, before: 'absent', after: 'a1', forTrial });
const text = (runs, verbose = false) =>
  new TextReport(false).results('history', [host({ journal: { runs } })], verbose);
const json = (runs) => JSON.parse(resultsAsJson('history', [host({ journal: { runs } })])).hosts[0].runs;

const CHANGE = entry(1, {
  files: [file('/etc/site.conf'), file('/boot/grub/custom.cfg', true), ...RECORD_ONLY.files],
  actions: PLAN.actions,
  ...found(
    setting('kubelet.config.maxPods', 60, 110),
    setting('kubelet.config.clusterDNS', ['10.96.0.10'], ['10.96.0.10']),
    setting('swap', false, false, true),
    setting('kubelet.flags.v', null, 4),
  ),
});
const FAILED = entry(2, { status: 'undone', reason: 'The run was interrupted.' });

test('the text has what each run changed, and why one was undone', () => {
  expect(text([FAILED, CHANGE]).split('\n').slice(1, -3)).toEqual([
    `  ${runId(2)}  undone  ops@laptop, production`,
    '    /etc/motd',
    '    The run was interrupted.',
    `  ${runId(1)}  committed  ops@laptop, production`,
    '    kubelet.config.maxPods: 110 to 60',
    '    swap: true to false',
    '    kubelet.flags.v: withdrawn',
  ]);
  expect(text([CHANGE], true)).toContain('    /etc/site.conf\n    restart kubelet.service\n');
  expect(text([])).toContain('No runs.');
});

test('a value that the files had already is no change where its daemon was down', () => {
  const settings = [setting('kubelet.flags.v', 4, null, 4)];
  const listed = (down) => json([entry(1, { before: { settings, down, awaitingJoin: false } })])[0].settings.length;
  expect([listed([]), listed(['kubelet.service'])]).toEqual([1, 0]);
});

test('a damaged run is named beside the others', () => {
  const result = host({ journal: { runs: [CHANGE] }, findings: [FINDING] });
  expect(new TextReport(false).results('history', [result], false)).toMatch(/committed.*It is broken/s);
});

test('the JSON has what the text has', () => {
  expect(json([FAILED, CHANGE])).toEqual([
    expect.objectContaining({ id: runId(2), status: 'undone', reason: 'The run was interrupted.' }),
    {
      id: runId(1),
      status: 'committed',
      startedAt: '2026-12-25T12:00:00.000Z',
      operator: 'ops@laptop',
      inventory: 'production',
      settings: [
        { key: 'kubelet.config.maxPods', was: 110, wanted: 60 },
        { key: 'swap', was: true, wanted: false },
        { key: 'kubelet.flags.v', was: 4, wanted: null },
      ],
      files: ['/etc/site.conf'],
      actions: ['restart kubelet.service'],
    },
  ]);
});

test('neither shows a credential, and the text cannot steer the terminal', () => {
  const run = entry(1, {
    operator: 'ops\x1b[2J',
    reason: 'Could not reach https://ops:hunter2@mirror.',
    ...found(
      setting('kubelet.unit.Service.Environment.API_TOKEN', null, 'hunter2'),
      setting('kubelet.config.staticPodURL', 'https://pods', 'https://ops:hunter2@pods'),
    ),
  });
  expect(text([run]) + JSON.stringify(json([run]))).not.toContain('hunter2');
  expect(text([run])).not.toContain('\x1b');
});

test('a rollback names the runs that it undid', () => {
  const results = [host({ status: 'changed', undone: [runId(2), runId(1)] })];
  expect(new TextReport(false).results('rollback', results, false)).toContain(
    `undid run ${runId(2)}, undid run ${runId(1)}`,
  );
  expect(JSON.parse(resultsAsJson('rollback', results)).hosts[0].undone).toEqual([runId(2), runId(1)]);
});
