import { expect, test } from 'vitest';
import { isListDirective, parseUnitFile } from '../../src/formats/unit-file.ts';

test.each([
  ['sections and blanks', '[A]\n x = 1 \n[B]\ny=\n', ['2 A.x=1', '4 B.y=']],
  ['whole-line comments only', '[A]\n#x=1\n ;y=2\nz=3 # stays', ['4 A.z=3 # stays']],
  ['a continued line, over a comment', '[A]\nx=1\\\n# gone\n2\ny=3', ['2 A.x=1 2', '5 A.y=3']],
  ['an escaped backslash', '[A]\nx=1\\\\\ny=2', ['2 A.x=1\\\\', '3 A.y=2']],
  ['a backslash at the very end', '[A]\nx=1\\', ['2 A.x=1']],
  ['a byte order mark and CRLF', '\uFEFF[A]\r\nx=1\r\n', ['2 A.x=1']],
  ['lines that assign nothing', '[A]\nword\n=1', []],
])('reads %s', (_, text, expected) => {
  const { directives } = parseUnitFile(text);
  expect(directives.map(({ line, section, key, value }) => `${line} ${section}.${key}=${value}`)).toEqual(expected);
});

test('stops at a broken header', () => {
  expect(parseUnitFile('[A]\nx=1\n[B\ny=2')).toMatchObject({ directives: [{ key: 'x' }], brokenAt: 3 });
});

test.each([
  ['Environment', true],
  ['ExecStartPre', true],
  ['After', true],
  ['LimitNOFILE', false],
  ['RuntimeDirectoryMode', false],
])('%s adds up: %s', (key, expected) => {
  expect(isListDirective(key)).toBe(expected);
});
