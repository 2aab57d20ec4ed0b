import { describe, expect, test } from 'vitest';
import { daemonCommand, resolveCommand } from '../../src/facts/systemd/command.ts';
import { plainValues, resolveUnit } from '../../src/facts/systemd/unit.ts';
import { fileTree, lines } from '../support/files.ts';

const [ETC, VENDOR] = ['/etc/systemd/system', '/usr/lib/systemd/system'];
const UNIT = `${VENDOR}/kubelet.service`;
const ENV = '/etc/default/kubelet';

const service = (...directives) => lines('[Service]', ...directives);

function command(directives, others = {}) {
  const files = fileTree({ [UNIT]: service(...directives), ...others });
  return resolveCommand(files, resolveUnit(files, 'kubelet.service'));
}

describe('drop-ins, as systemd 252.39 and 262.1 order them', () => {
  test.for([
    {
      name: '/etc hides a package',
      weaker: `${VENDOR}/kubelet.service.d/a.conf`,
      stronger: `${ETC}/kubelet.service.d/a.conf`,
    },
    {
      name: 'set-property hides /etc',
      weaker: `${ETC}/kubelet.service.d/a.conf`,
      stronger: `${ETC}.control/kubelet.service.d/a.conf`,
    },
    {
      name: "a unit's own file hides one for all services",
      weaker: `${ETC}/service.d/a.conf`,
      stronger: `${VENDOR}/kubelet.service.d/a.conf`,
    },
    {
      name: 'a later name wins from anywhere',
      weaker: `${ETC}/kubelet.service.d/50-e.conf`,
      stronger: `${VENDOR}/service.d/99-z.conf`,
    },
  ])('$name', ({ weaker, stronger }) => {
    const files = fileTree({ [UNIT]: service('Nice=0'), [weaker]: service('Nice=1'), [stronger]: service('Nice=2') });
    expect(resolveUnit(files, 'kubelet.service').values.get('Service.Nice')).toEqual([
      { value: '2', source: { file: stronger, line: 2 } },
    ]);
  });
});

test('an empty assignment clears a list, but not the dependencies', () => {
  const files = fileTree({
    [UNIT]: lines('[Unit]', 'Requires=containerd.service', '[Service]', 'Environment=A=1'),
    [`${ETC}/kubelet.service.d/a.conf`]: lines('[Unit]', 'Requires=', '[Service]', 'Environment=', 'Environment=B=2'),
  });
  expect(plainValues(resolveUnit(files, 'kubelet.service'))).toEqual({
    'Unit.Requires': ['containerd.service'],
    'Service.Environment': ['B=2'],
  });
});

test('/lib is searched where it is not /usr/lib', () => {
  const files = fileTree({ '/lib/systemd/system/kubelet.service': service('Nice=1') });
  expect(resolveUnit(files, 'kubelet.service').inputs).toEqual(['/lib/systemd/system/kubelet.service']);
});

describe('the command line', () => {
  test.for([
    { name: '$A splits into words', unit: ['Environment="A=--a --b"'], start: '$A', words: ['--a', '--b'] },
    { name: '${A} is one word', unit: ['Environment="A=--a --b"'], start: '${A}', words: ['--a --b'] },
    { name: 'an unquoted assignment ends at a space', unit: ['Environment=A=--a --b=1'], start: '$A', words: ['--a'] },
    { name: 'an unset $A is no word', start: '$A --b', words: ['--b'] },
    { name: '$$ and %% are literal', start: '--a=$$5%%', words: ['--a=$5%'] },
    { name: 'a backslash continues the line', start: '--a \\\n# note\n  --b', words: ['--a', '--b'] },
    {
      name: 'a file beats a later Environment=',
      unit: [`EnvironmentFile=${ENV}`, 'Environment=A=--a'],
      file: 'A=\n',
      start: '$A',
      words: [],
    },
    {
      name: 'a file has no export',
      unit: [`EnvironmentFile=${ENV}`],
      file: 'A=--a\nexport A=--b\n',
      start: '$A',
      words: ['--a'],
    },
    {
      name: 'quotes group words in a value',
      unit: [`EnvironmentFile=${ENV}`],
      file: `A="--a='b c'"\n`,
      start: '$A',
      words: ['--a=b c'],
    },
    {
      name: 'a file can be named with *',
      unit: ['EnvironmentFile=/etc/default/kube*'],
      file: 'A=--a\n',
      start: '$A',
      words: ['--a'],
    },
    {
      name: 'a file can be named with ?',
      unit: ['EnvironmentFile=/etc/default/kubele?'],
      file: 'A=--a\n',
      start: '$A',
      words: ['--a'],
    },
  ])('$name', ({ unit = [], file = null, start, words }) => {
    const result = command([...unit, `ExecStart=/usr/bin/kubelet ${start}`], { [ENV]: file });
    expect(result.arguments.map(({ text }) => text)).toEqual(words);
    expect(result.problems).toEqual([]);
  });

  test('each word knows the line that gave it', () => {
    const unit = [`EnvironmentFile=${ENV}`, 'Environment=B=--b', 'ExecStart=/usr/bin/kubelet $A $B --c'];
    expect(command(unit, { [ENV]: '# note\nA=--a\n' }).arguments.map(({ source }) => source)).toEqual([
      { file: ENV, line: 2 },
      { file: UNIT, line: 3 },
      { file: UNIT, line: 4 },
    ]);
  });

  test.for([
    { name: 'a second ExecStart=', first: 'ExecStart=/usr/bin/kubelet', line: 3 },
    { name: 'a missing environment file', first: `EnvironmentFile=${ENV}`, line: 2 },
  ])('$name stops the service', ({ first, line }) => {
    expect(command([first, 'ExecStart=/usr/bin/kubelet']).problems).toMatchObject([{ source: { file: UNIT, line } }]);
  });

  test('a wrapper is refused', () => {
    const files = fileTree({ [UNIT]: service('ExecStart=/bin/sh -c "kubelet --v=2"') });
    expect(() => daemonCommand(files, resolveUnit(files, 'kubelet.service'), 'kubelet')).toThrow(
      expect.objectContaining({ findings: [expect.objectContaining({ id: 'unsupported-node' })] }),
    );
  });
});
