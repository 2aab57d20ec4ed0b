import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { changesOf } from '../../src/report/changes.ts';
import { fileChange, PLAN, plan } from '../support/results.ts';

const [THEIRS, OURS] = ['/etc/site.conf', '/etc/a.d/zz-provision.conf'];
const changeOf = (...file) => changesOf(plan({ files: [fileChange(...file)] }))[0];

test.for([
  { kind: 'create-file', before: null, after: 'a\nb\n', diff: '@@ -0,0 +1,2 @@\n+a\n+b' },
  { kind: 'remove-file', before: 'a\n', after: null, diff: '@@ -1,1 +0,0 @@\n-a' },
  { kind: 'edit-file', before: 'a\nb\nc\n', after: 'a\nB\nc\n', diff: '@@ -2,1 +2,1 @@\n-b\n+B' },
  { kind: 'edit-file', before: 'a\nc\n', after: 'a\nb\nc\n', diff: '@@ -1,0 +2,1 @@\n+b' },
  { kind: 'edit-file', before: 'a\nb\nc\n', after: 'A\nb\n', diff: '@@ -1,1 +1,1 @@\n-a\n+A\n@@ -3,1 +2,0 @@\n-c' },
])("$kind shows only the changed lines of others' files (%#)", ({ kind, before, after, diff }) => {
  expect(changeOf(THEIRS, before, after)).toMatchObject({ kind, path: THEIRS, impact: 'none', diff });
  expect(applyPatch(before ?? '', `${diff}\n`)).toBe(after ?? '');
});

test('our own files are shown with context', () => {
  expect(changeOf(OURS, 'a\nb\nc\n', 'a\nB\nc\n').diff).toBe('@@ -1,3 +1,3 @@\n a\n-b\n+B\n c');
});

test('line endings do not show', () => {
  expect(changeOf(THEIRS, 'a\r\nb\r\nc', 'a\r\nB\r\nC').diff).toBe('@@ -2,2 +2,2 @@\n-b\n-c\n+B\n+C');
});

test('withdrawals come first, then files, then actions', () => {
  const changes = changesOf({ ...PLAN, removals: [{ key: 'kubelet.flags.v', was: '2', becomes: null }] });
  expect(changes).toMatchObject([
    { kind: 'withdraw-setting', summary: 'withdraw kubelet.flags.v, which was declared as 2' },
    { kind: 'edit-file' },
    { kind: 'restart-unit', unit: 'kubelet.service', impact: 'restart' },
  ]);
});

test("the node's record is listed only where nothing else changes, and never with its content", () => {
  const state = fileChange('/var/lib/provision/state.json', null, '{}');
  expect(changesOf(plan({ state }))).toEqual([
    { kind: 'record-inventory', impact: 'none', summary: expect.any(String) },
  ]);
  expect(changesOf({ ...PLAN, state })).toEqual(changesOf(PLAN));
});
