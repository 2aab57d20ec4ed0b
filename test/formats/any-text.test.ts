// A node can hold any text. No reader of ours may crash on it.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAddress } from '../../src/formats/address.ts';
import { splitCmdline } from '../../src/formats/cmdline.ts';
import { readWords, writeWords } from '../../src/formats/cmdline-file.ts';
import { parseEnvironmentFile } from '../../src/formats/environment-file.ts';
import { globToRegExp, wildcardToRegExp } from '../../src/formats/glob.ts';
import { grubVariable, parseMenu, splitScript } from '../../src/formats/grub-script.ts';
import { parseFlags } from '../../src/formats/kubelet/flags.ts';
import { protobufFields } from '../../src/formats/protobuf.ts';
import { parseTimeSpan } from '../../src/formats/time-span.ts';
import { parseUnitFile } from '../../src/formats/unit-file.ts';
import { splitWords } from '../../src/formats/unit-words.ts';
import { keysFor } from '../../src/transport/known-hosts.ts';
import { forAll, textOf } from './property.ts';

const PIECES = [
  ...'a1z- \t\r\n"\'\\$%#;=:@,.{}[]()*?!^|é',
  '--',
  '[S]\n',
  '\\x',
  '\\u',
  '\\777',
  'menuentry ',
  'submenu ',
  '|1|',
  'min',
];

test.for(
  Object.entries({
    parseAddress,
    splitCmdline,
    parseEnvironmentFile,
    parseMenu,
    splitScript,
    parseTimeSpan,
    parseUnitFile,
    globToRegExp,
    wildcardToRegExp,
    grubVariable: (text) => grubVariable(text, 'a'),
    unitWords: (text) => splitWords(text, 'unit'),
    flags: (text) => parseFlags(splitWords(text, 'variable')),
    knownHosts: (text) => keysFor('a', 'file', text),
    protobuf: (text) => protobufFields(Buffer.from(text), 1),
  }),
)('%s takes any text', ([, read]) => {
  forAll([textOf(PIECES, 20)], (text) => expect(() => read(text)).not.toThrow(), 500);
});

const words = fc.array(fc.constantFrom('quiet', 'psi=1', 'a="b c"', 'x=$y', 'root=UUID=1', 'b=`c`'), {
  minLength: 1,
  maxLength: 4,
});

test.for([
  ['kernel-cmdline', 'ro quiet\n', ''],
  ['boot-entry', 'title A\noptions ro quiet\n# note\n', /^options.*/m],
])('an edit of a %s gives those words, changes nothing else, and a second is idle', ([syntax, original, line]) => {
  forAll([words], (wanted) => {
    const text = writeWords(syntax, original, wanted);
    expect(readWords(syntax, text).words).toEqual(wanted);
    if (line) expect(text.replace(line, '')).toBe(original.replace(line, ''));
    expect(writeWords(syntax, text, wanted)).toBe(text);
  });
});
