import { expect, test } from 'vitest';
import { resultsAsJson } from '../../src/report/json.ts';
import { TextReport } from '../../src/report/text.ts';
import { lines } from '../support/files.ts';
import { extraArgs } from '../support/kubeadm.ts';
import { bootNode } from '../support/node.ts';
import { config, converge, proposal } from '../support/plans.ts';
import { FINDING, fileChange, host, plan, setting } from '../support/results.ts';

const SECRET = 'hunter2';
const HEADERS = config({ staticPodURLHeader: { 'X-Site': [SECRET] } });

const service = (directives) => ({ kubelet: { unit: { Service: directives } } });
const TOKEN = service({ Environment: `API_TOKEN=${SECRET}` });
const created = (content) => ({ plan: plan({ files: [fileChange('/etc/a.yaml', null, content)] }) });

const OUTCOMES = {
  'a declared header': () => proposal(bootNode(), HEADERS),
  'a withdrawn header': () => proposal(converge(bootNode(), HEADERS).after, {}),
  'a token in the environment': () => proposal(bootNode(), TOKEN),
  'a token with a space in it': () => proposal(bootNode(), service({ Environment: `API_TOKEN=a ${SECRET}` })),
  'a withdrawn token': () => proposal(converge(bootNode(), TOKEN).after, {}),
  "a proxy's password": () => proposal(bootNode(), service({ Environment: `HTTPS_PROXY=http://ops:${SECRET}@proxy` })),
  'a command that is part of its key': () =>
    proposal(bootNode(), service({ ExecStartPre: [`/bin/a --token=${SECRET}`] })),
  'a flag on a line that changes': () =>
    proposal(bootNode({ files: extraArgs(`--max-pods=9 --manifest-url-header=X:${SECRET}`) }), config({ maxPods: 50 })),
  'a finding': () => ({ findings: [{ ...FINDING, message: `cannot reach https://ops:${SECRET}@proxy` }] }),
  'headers with CRLF': () => created(`staticPodURLHeader:\r\n  X-Site:\r\n  - ${SECRET}\r\n`),
  'headers after a gap': () => created(lines('staticPodURLHeader:', '', '# site', `  X-Site: [${SECRET}]`)),
};

test.for(Object.keys(OUTCOMES))('%s is hidden in both reports', (name) => {
  const hosts = [host(OUTCOMES[name]())];
  for (const output of [new TextReport(false).results('plan', hosts, true), resultsAsJson('plan', hosts)]) {
    expect(output).toContain('(hidden)');
    expect(output).not.toContain(SECRET);
  }
});

test('progress is redacted too', () => {
  const event = { host: 'node1', phase: 'changing', detail: `token=${SECRET}` };
  expect(new TextReport(false).progress(event)).toBe('node1: changing: token=(hidden)\n');
});

test('a diff keeps its shape, and what follows the headers', () => {
  const result = host(created(lines('staticPodURLHeader:', `  X-Site: [${SECRET}]`, 'maxPods: 50')));
  const [{ diff }] = JSON.parse(resultsAsJson('plan', [result])).hosts[0].changes;
  expect(diff).toBe('@@ -0,0 +1,3 @@\n+staticPodURLHeader:\n+  (hidden)\n+maxPods: 50');
});

test('other values stay readable', () => {
  const settings = [
    setting('kubelet.unit.Service.Environment.GOGC', '50'),
    setting('kubelet.config.tlsPrivateKeyFile', '/a'),
  ];
  expect(JSON.parse(resultsAsJson('check', [host({ settings })])).hosts[0].settings).toMatchObject([
    { live: '50' },
    { live: '/a' },
  ]);
});
