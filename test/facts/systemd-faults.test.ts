// Miswritten units. Each answer is what systemd 252 started the process with, or that it did not start it.
import { expect, test } from 'vitest';
import { resolveCommand } from '../../src/facts/systemd/command.ts';
import { plainValues, resolveUnit } from '../../src/facts/systemd/unit.ts';
import { DIRECTORY, fileTree, lines } from '../support/files.ts';

const UNIT = '/usr/lib/systemd/system/kubelet.service';
const OVERRIDE = '/etc/systemd/system/kubelet.service';
const DROP_IN = `${OVERRIDE}.d/a.conf`;
const ENV = '/etc/kubelet';
const START = 'ExecStart=/usr/bin/kubelet';

const service = (...directives) => lines('[Service]', ...directives);

function resolve({ start = '$A', unit = [], dropIn = [], files = {} }) {
  const tree = fileTree({ [UNIT]: service(`${START} ${start}`, ...unit), [DROP_IN]: service(...dropIn), ...files });
  return resolveCommand(tree, resolveUnit(tree, 'kubelet.service'));
}

const STARTS = [
  { name: 'an open quote costs Environment= that word', unit: ['Environment=A=1 "A=2'], words: ['1'] },
  { name: 'an unknown escape costs it the rest of the line', unit: ['Environment=A=1 B=\\d A=2'], words: ['1'] },
  { name: 'a command keeps an unknown escape', start: 'a\\d', words: ['a\\d'] },
  { name: 'octal and Unicode escapes', unit: ['Environment=A=\\102\\u00e9'], words: ['Bé'] },
  {
    name: 'the name of a variable runs to the end of its word',
    start: '$A/b c',
    unit: ['Environment=A=1'],
    words: ['c'],
  },
  { name: 'only a bare semicolon ends a command', start: '\\; ";" a ;', words: [';', ';', 'a'] },
  { name: 'UnsetEnvironment= beats a later line', unit: ['UnsetEnvironment=A', 'Environment=A=1'], words: [] },
  {
    name: 'an open quote in a command ends a drop-in',
    dropIn: ['Environment=A=1', `${START} "a`, 'Environment=A=2'],
    words: ['1'],
  },
  {
    name: 'an open quote in a command that may fail costs one line',
    dropIn: ['ExecStart=-/bin/true "a', 'Environment=A=2'],
    words: ['2'],
  },
  {
    name: 'a quote in a header ends a drop-in',
    dropIn: ['Environment=A=1', '[Unit"]', '[Service]', 'Environment=A=2'],
    words: ['1'],
  },
  { name: 'a directory does not hide a unit', start: 'a', files: { [OVERRIDE]: DIRECTORY }, words: ['a'] },
  {
    name: 'a wildcard skips a hidden environment file',
    unit: [`EnvironmentFile=-${ENV}/*.env`],
    files: { [`${ENV}/.a.env`]: 'A=1\n' },
    words: [],
  },
  {
    name: 'an environment file may link to /dev/null',
    unit: [`EnvironmentFile=${ENV}/a.env`],
    files: { [`${ENV}/a.env`]: { link: '/dev/null' } },
    words: [],
  },
  {
    name: 'a backslash keeps the space before it',
    start: '${A}',
    unit: [`EnvironmentFile=${ENV}/a.env`],
    files: { [`${ENV}/a.env`]: 'A=1 \\\n\n' },
    words: ['1 '],
  },
];

const WHOLE_COMMAND = ['ExecStart=', `${START} a`];

const FAILS = [
  { name: 'two commands on a line', start: 'a ; /bin/true', file: UNIT },
  { name: "an open quote in the unit's own file", start: '"a', dropIn: WHOLE_COMMAND, file: UNIT },
  { name: "a malformed header in the unit's own file", unit: ['[Unit] # note'], file: UNIT },
  { name: 'a masked unit', dropIn: WHOLE_COMMAND, files: { [OVERRIDE]: { link: '/dev/null' } }, file: OVERRIDE },
  { name: 'an empty unit', dropIn: WHOLE_COMMAND, files: { [OVERRIDE]: '' }, file: OVERRIDE },
  { name: 'drop-ins with no unit', dropIn: WHOLE_COMMAND, files: { [UNIT]: null }, file: undefined },
  {
    name: 'one match of a wildcard that links to nothing',
    dropIn: [`EnvironmentFile=${ENV}/*.env`],
    files: { [`${ENV}/a.env`]: 'A=1\n', [`${ENV}/b.env`]: { link: '/nowhere' } },
    file: DROP_IN,
  },
];

test.for(STARTS)('$name', ({ words, ...node }) => {
  expect(resolve(node)).toMatchObject({ arguments: words.map((text) => ({ text })), problems: [] });
});

test.for(FAILS)('nothing starts with $name', ({ file, ...node }) => {
  expect(resolve(node).problems.map(({ source }) => source?.file)).toEqual([file]);
});

test('an empty limit or delay leaves the earlier one', () => {
  const files = fileTree({ [UNIT]: service('LimitNOFILE=2001', 'RestartSec=2', 'LimitNOFILE=', 'RestartSec=') });
  expect(plainValues(resolveUnit(files, 'kubelet.service'))).toEqual({
    'Service.LimitNOFILE': ['2001'],
    'Service.RestartSec': ['2'],
  });
});
