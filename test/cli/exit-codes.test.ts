import { expect, test } from 'vitest';
import { exitCode } from '../../src/cli/exit-codes.ts';

test.each([
  ['apply', ['ok', 'changed', 'awaiting-join'], 0],
  ['apply', ['ok', 'blocked'], 2],
  ['apply', ['blocked', 'refused'], 1],
  ['apply', ['changed', 'rolled-back'], 1],
  ['apply', ['failed'], 1],
  ['check', ['ok', 'drifted'], 2],
  ['check', ['drifted', 'unchecked'], 1],
  ['check', ['drifted', 'unreachable'], 1],
  ['plan', ['changed', 'blocked'], 0],
  ['plan', ['blocked', 'refused'], 1],
])('%s with %j exits %d', (command, statuses, code) => {
  expect(exitCode(command, statuses)).toBe(code);
});
