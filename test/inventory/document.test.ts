import { expect, test } from 'vitest';
import { parseInventory } from '../../src/inventory/document.ts';
import { complaints, config, HEAD, hostsOf, problemsOf } from './helpers.ts';

const PLAIN = `${HEAD}hosts:\n  node1:\n    kubelet:\n      config:\n        maxPods: 60\n`;
const withField = (line) => PLAIN.replace('maxPods: 60', line);

test.each([
  ['a byte order mark', `\uFEFF${PLAIN}`],
  ['CRLF', PLAIN.replaceAll('\n', '\r\n')],
  ['CR alone', `# top\n${PLAIN}`.replaceAll('\n', '\r')],
  ['no last line break', PLAIN.trimEnd()],
  ['comments with any characters', PLAIN.replaceAll('\n', ' # caf\uFFFD:\u00A0“so”\n\n')],
  ['document markers', `---\n${PLAIN}...\n`],
  ['JSON', JSON.stringify({ version: 1, name: 'test', hosts: { node1: config({ maxPods: 60 }) } }, null, '\t')],
  ['an alias', `x-pods: &pods 60\n${withField('maxPods: *pods')}`],
  ['a merge', `x-a: &a {maxPods: 60}\n${withField('<<: *a')}`],
  ['a merge that is overridden', `x-a: &a {maxPods: 1}\n${PLAIN}        <<: [*a]\n`],
])('reads %s', (_, text) => {
  expect(hostsOf(text).map(({ name, spec }) => [name, spec])).toEqual([['node1', config({ maxPods: 60 })]]);
});

test('text that looks like a number or a boolean stays as written', () => {
  const unit = '{Service: {UMask: 0022, Restart: no, SyslogIdentifier: 1.30, Nice: 5}}';
  const [host] = hostsOf(`${HEAD}hosts:\n  007:\n    kubelet: {unit: ${unit}}\n`);
  expect(host.name).toBe('007');
  expect(host.spec.kubelet.unit.Service).toEqual({ UMask: '0022', Restart: 'no', SyslogIdentifier: '1.30', Nice: 5 });
});

test('the one fractional field may end in a zero', () => {
  expect(hostsOf(withField('memoryThrottlingFactor: 0.80'))[0].spec).toEqual(config({ memoryThrottlingFactor: 0.8 }));
});

test.each([
  ['failSwapOn: no', 'Write false, without quotes.'],
  ['failSwapOn: "true"', 'Write true, without quotes.'],
  ['maxPods: 060', 'Write plain digits'],
  ['maxPods: 1,000', 'Write plain digits'],
  ['shutdownGracePeriod: 30', 'Add a unit: 30s.'],
  ['clusterDNS: 192.0.2.1', 'Put it in [brackets].'],
  ['clusterDomain: 5', 'Put it in quotes.'],
  ['memoryThrottlingFactor: .nan', 'must be a number'],
  ['maxPods:60', 'a space after the colon'],
])('%s is not guessed at', (line, advice) => {
  expect(complaints(withField(line))).toEqual([expect.stringContaining(advice)]);
});

test.each([
  ['an empty file', '# later\n', 1, 'the file is empty'],
  ['an INI file', 'node1\nnode2\n', 1, 'not a YAML map'],
  ['UTF-16', Buffer.from(`\uFEFF${PLAIN}`, 'utf16le').toString(), 1, 'Save it as UTF-8'],
  ['Latin-1', Buffer.from(withField('clusterDomain: é'), 'latin1').toString(), 7, 'not valid UTF-8'],
  ['a no-break space', PLAIN.replace('  node1', '\u00A0\u00A0node1'), 4, 'plain spaces'],
  ['typographic quotes', withField('clusterDomain: “example.net”'), 7, 'Use straight ones'],
  ['a tab', `${HEAD}hosts:\n\tnode1:\n`, 4, 'Indent with spaces'],
  ['a tab above lines with spaces', `${PLAIN.replace('        maxPods', '\tmaxPods')}        port: 1\n`, 7, 'a tab'],
  ['a tab under an anchor', `x-a: &a\n\tb: 1\n  c: 2\n${PLAIN}`, 2, 'a tab'],
  ['a Markdown fence', ['```yaml', PLAIN, '```'].join('\n'), 1, 'Markdown'],
  ['a repeated key', `${PLAIN}        maxPods: 61\n`, 8, 'Keep one of the two'],
  ['two documents', `${PLAIN}---\nname: other\n`, 8, 'one YAML document'],
  ['a tag', withField('clusterDomain: !vault abc'), 7, 'Put the value in quotes'],
  ['an alias with no anchor', withField('<<: *pods'), 7, 'Define that anchor'],
  ['a merge of a list of names', `x-a: &a [b]\n${withField('<<: *a')}`, 8, 'can merge only maps'],
  ['a bare range in brackets', `${HEAD}groups:\n  a: {hosts: [n[1:3]]}\n`, 4, 'a range in quotes'],
  ['uneven indentation', `${PLAIN}       port: 1\n`, 8, 'Check the indentation'],
  ['an alias that holds itself', `${PLAIN}x-a: &a [*a]\n`, 8, 'cannot be expanded'],
])('%s gets a line and a way out', (_, text, line, advice) => {
  const [problem, ...others] = problemsOf(text);
  expect(others).toEqual([]);
  expect(problem).toMatchObject({ file: '/site/inventory.yaml', remedy: expect.any(String) });
  expect(problem.line).toBe(line);
  expect(`${problem.message}. ${problem.remedy}`).toContain(advice);
});

test('all errors come at once, in order, once each, where they are written', () => {
  const text = `version: 2
name: test
x-shared: &shared
  maxPod: 60
defaults:
  ssh: {usr: ops}
  kubelet:
    config:
      <<: *shared
      cpuCFSQuotaPeriod: 100us
groups:
  a: {hosts: ["n[1:50]"]}
hosts:
  n1:
    groups:
      - a
      - missing
    cgroup: {driver: sytemd}
`;
  expect(problemsOf(text).map(({ line, column, key, remedy }) => [`${line}:${column}`, key, remedy])).toEqual([
    ['1:1', 'version', undefined],
    ['4:3', 'defaults.kubelet.config.maxPod', 'Did you mean maxPods?'],
    ['6:9', 'defaults.ssh.usr', 'Did you mean user?'],
    ['10:7', 'defaults.kubelet.config.cpuCFSQuotaPeriod', 'Did you mean 100ms?'],
    ['17:9', 'hosts.n1.groups.1', 'Add it under groups.'],
    ['18:14', 'hosts.n1.cgroup.driver', 'Did you mean systemd?'],
  ]);
});

test('a missing head is named', () => {
  expect(problemsOf('hosts: {n1: {}}').map(({ message }) => message)).toEqual([
    'version is missing',
    'name is missing',
  ]);
});

test.for(['!Sekrit1', '*Sekrit1', '|Sekrit1', '>Sekrit1', '@Sekrit1', '"\\Sekrit1"', '!a!Sekrit1', '[a] Sekrit1'])(
  'the error over an unquoted %s does not repeat it',
  (value) => {
    const parse = () => parseInventory('a.yaml', `vars:\n  password: ${value}\n`);
    expect(parse).toThrow(
      expect.objectContaining({ problems: expect.arrayContaining([expect.objectContaining({ line: 2 })]) }),
    );
    expect(parse).not.toThrow(/ekrit/);
  },
);
