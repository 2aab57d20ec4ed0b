import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BOOTSTRAP_DIRECTORY } from '../../src/model/state.ts';
import { MAX_USER_DATA_BYTES, userDataText } from '../../src/report/user-data.ts';

const TRICKY = 'a\'b"c $(d) `e` \\ %f {{g}} ü\nEND\n';
const withFile = (content) => ({ name: 'a', files: { '/a': { content } } });

/** On a real shell, in a folder of the test's, with `echo` as the executable. */
function run(inventory, thenCommand?) {
  const folder = mkdtempSync(join(tmpdir(), 'provision-user-data-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const text = userDataText({ inventory, executable: { path: '/bin/echo' }, thenCommand });
  writeFileSync(join(folder, 'user-data'), text.replaceAll(BOOTSTRAP_DIRECTORY, folder));
  const said = execFileSync('sh', [join(folder, 'user-data')], { encoding: 'utf8' });
  return {
    text,
    said,
    read: (name) => readFileSync(join(folder, name), 'utf8'),
    mode: (name) => statSync(join(folder, name)).mode & 0o777,
  };
}

test('text stays text, and the --then command reaches a file for root, not a command line', () => {
  const { text, said, read, mode } = run(withFile(TRICKY), TRICKY);
  expect(text).toMatch(/^#!\/bin\/sh\n\p{ASCII}*$/u);
  expect([JSON.parse(read('inventory.json')), read('then.sh'), mode('then.sh')]).toEqual([
    withFile(TRICKY),
    `${TRICKY}\n`,
    0o600,
  ]);
  expect(said).toBe('bootstrap inventory.json --disrupt --then-script then.sh\n');
});

test('a large spec is packed', () => {
  const inventory = withFile(TRICKY.repeat(2000));
  const { text, read } = run(inventory);
  expect(text.length).toBeLessThan(MAX_USER_DATA_BYTES);
  expect(JSON.parse(read('inventory.json'))).toEqual(inventory);
});

test('one that does not fit even so is refused', () => {
  const noise = createHash('shake256', { outputLength: 20_000 }).digest('base64');
  expect(() => run(withFile(noise))).toThrow(/comes to \d+ bytes, and must stay under 16000/);
});

test("the operator's cloud-config is a part of its own, as it was, and ours is a script that runs after runcmd", () => {
  const cloudConfig = '#cloud-config\nruncmd: [a]\n';
  const text = userDataText({ inventory: withFile(''), executable: { path: '/p' }, cloudConfig });
  const [, own, ours] = text.split(`--${/boundary="(.*)"/.exec(text)[1]}`);
  expect(own).toMatch(/^\nContent-Type: text\/cloud-config.*\n\n#cloud-config\nruncmd: \[a\]\n\n$/s);
  expect(ours).toMatch(/^\nContent-Type: text\/x-shellscript.*filename="zz-provision".*\n\n#!\/bin\/sh\n/s);
});
