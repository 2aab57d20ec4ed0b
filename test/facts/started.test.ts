import { expect, test } from 'vitest';
import { ageByClock } from '../../src/facts/file-age.ts';
import { crashInterval } from '../../src/facts/systemd/crashes.ts';
import { lastWordsIn } from '../../src/facts/systemd/service.ts';
import { fileTree } from '../support/files.ts';

const FAILED = "a.service: Failed with result 'exit-code'.";
const SERVICE = { id: 'a.service', invocation: 'i', startedAtUptime: 100 };

// The service started at 5000 by the clock, and 900 s ago.
test.for([
  [5900, 4990, 'before-start'],
  [5900, 5010, 'after-start'],
  [5900, 7000, 'unknown'],
  [5900.5, 4999.9, 'before-start'],
  [9000, 4990, 'before-start'],
  [9000, 5010, 'after-start'],
  [2300, 1000, 'before-start'],
  [2300, 2000, 'unknown'],
  [2300, 4990, 'unknown'],
])('at %d, a file that is stamped %d is %s', ([now, changedAt, age]) => {
  const files = fileTree({
    '/run/systemd/units/invocation:a.service': { link: 'i', changedAt: 5000 },
    '/etc/a.conf': { content: '', changedAt },
  });
  expect(ageByClock(files, { now, uptime: 1000 }, SERVICE, '/etc/a.conf')).toBe(age);
});

test.for([
  [[100], 105, undefined],
  [[100, 115], 120, 15],
  [[100, 115], 146, undefined],
  [[100, 101], 119, 1],
  [[100, 700], 1800, 600],
  [[100, 90_000], 90_001, undefined],
])('crashes at %j, seen at %d, are a loop of %s seconds', ([crashes, uptime, interval]) => {
  expect(crashInterval(crashes, uptime)).toBe(interval);
});

test.for([
  [[100, 111, 122], [99.9, 110.9, 122.2], undefined],
  [[100, 111, 125], [99.9, 110.9], undefined],
  [[80, 100, 111, 125], [99.9, 110.9], 45],
  [[100, 111, 122], [20], 11],
  [[100, 101.5, 115, 116.5], [101.4, 116.4], 15],
])('crashes at %j, without the failed starts at %j, are a loop of %s seconds', ([crashes, cured, interval]) => {
  expect(crashInterval(crashes, 130, cured)).toBe(interval);
});

test.for([
  ['the last crash', ['Error: old', FAILED, 'Error: new', FAILED, 'I0101 starting'], 'Error: new'],
  ['no earlier crash, where the last was silent', ['Error: old', FAILED, 'I0101 working', FAILED], undefined],
  ['the last process, at the start limit', ['Error: old', FAILED, 'Error: new', FAILED, FAILED], 'Error: new'],
  ['the process that is on its way out', ['Error: old', FAILED, 'Error: new'], 'Error: new'],
])("a unit's last words are those of %s", ([, log, words]) => {
  expect(lastWordsIn(log.join('\n'), SERVICE)).toBe(words);
});

test('a machine that was suspended has not had its clock set back', () => {
  const files = fileTree({
    '/run/systemd/units/invocation:a.service': { link: 'i', changedAt: 5000 },
    '/proc/7/stat': `7 (a b) S${' 0'.repeat(18)} 70000 0`,
    '/etc/a.conf': { content: '', changedAt: 4999 },
  });
  expect(ageByClock(files, { now: 5900, uptime: 1600 }, { ...SERVICE, pid: 7 }, '/etc/a.conf')).toBe('before-start');
});
