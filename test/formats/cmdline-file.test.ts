import { expect, test } from 'vitest';
import { readWords, writeWords } from '../../src/formats/cmdline-file.ts';

test.for([
  { syntax: 'kernel-cmdline', text: '# note\nro quiet\n', line: 2, written: '# note\nx=$& y\n' },
  { syntax: 'kernel-cmdline', text: 'ro\n  # note\nquiet\n', line: 1, written: 'x=$& y\n  # note\n\n' },
  { syntax: 'boot-entry', text: 'title a\noptions    ro quiet\n', line: 2, written: 'title a\noptions    x=$& y\n' },
  { syntax: 'boot-entry', text: 'options ro\r\noptions quiet\r\n', line: 1, written: 'options x=$& y\r\n\r\n' },
  { syntax: 'first-line', text: 'ro quiet', line: 1, written: 'x=$& y' },
  { syntax: 'first-line', text: 'ro quiet \r\npsi=1\r\n', line: 1, written: 'x=$& y \r\npsi=1\r\n' },
  { syntax: 'grubenv', text: 'a=1\nkernelopts=ro quiet\n###', line: 2, written: 'a=1\nkernelopts=x=$& y\n###' },
  {
    syntax: 'grub-default',
    text: 'GRUB_CMDLINE_LINUX="old"\nGRUB_CMDLINE_LINUX="ro quiet" # note\nGRUB_CMDLINE_LINUX_DEFAULT="a"\n',
    line: 2,
    written: 'GRUB_CMDLINE_LINUX="old"\nGRUB_CMDLINE_LINUX="x=$& y" # note\nGRUB_CMDLINE_LINUX_DEFAULT="a"\n',
  },
] as const)('$syntax: $text', ({ syntax, text, line, written }) => {
  expect(readWords(syntax, text)).toEqual({ words: ['ro', 'quiet'], line });
  expect(writeWords(syntax, text, ['x=$&', 'y'])).toBe(written);
});

test.for([
  ['kernel-cmdline', '# only a note\n\n'],
  ['boot-entry', 'title a\n#options ro\n'],
  ['grubenv', 'saved_entry=a\n'],
  ['grub-default', "GRUB_CMDLINE_LINUX='ro'\n"],
  ['grub-default', 'GRUB_CMDLINE_LINUX="ro"\nGRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX quiet"\n'],
  ['grub-default', 'GRUB_CMDLINE_LINUX="ro"\nGRUB_CMDLINE_LINUX+=" quiet"\n'],
  ['grub-default', 'GRUB_CMDLINE_LINUX="ro"\n  export GRUB_CMDLINE_LINUX="quiet"\n'],
  ['grub-default', 'GRUB_CMDLINE_LINUX="a=\\"b c\\""\n'],
] as const)('%s has no plain words in %j, and is left alone', ([syntax, text]) => {
  expect(readWords(syntax, text)).toBeUndefined();
  expect(writeWords(syntax, text, ['x'])).toBe(text);
});
