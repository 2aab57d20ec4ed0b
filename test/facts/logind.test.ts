// The delays in CASES are the InhibitDelayMaxUSec that logind 247.3, 252.39, 257.13 and 262.1 reported.
import { describe, expect, test } from 'vitest';
import { resolveLogind } from '../../src/facts/logind.ts';
import { fileTree, lines, under } from '../support/files.ts';
import { delay, LOGIND_DROP_INS as ETC, VENDOR_DELAY } from '../support/kubeadm.ts';

const MAIN = '/etc/systemd/logind.conf';
const RUN = '/run/systemd/logind.conf.d';
const LOCAL = '/usr/local/lib/systemd/logind.conf.d';
const VENDOR = '/usr/lib/systemd/logind.conf.d';

const inEtc = (...names) => names.map((name) => `${ETC}/${name}`);
const delays = (directory, byName) =>
  under(directory, Object.fromEntries(Object.entries(byName).map(([name, seconds]) => [name, delay(seconds)])));

const CASES = [
  {
    name: "a package's drop-in sorts after the kubelet's",
    files: { [`${ETC}/99-kubelet.conf`]: delay(300), [VENDOR_DELAY]: delay(30) },
    order: [`${ETC}/99-kubelet.conf`, VENDOR_DELAY],
    seconds: 30,
  },
  {
    name: 'names sort by byte, across directories',
    files: {
      ...delays(ETC, {
        '9-a.conf': 9,
        '10-a.conf': 10,
        '100-a.conf': 100,
        'ZZ-a.conf': 11,
        '_a.conf': 12,
        'B.conf': 14,
      }),
      [`${VENDOR}/a.conf`]: delay(13),
    },
    order: [...inEtc('10-a.conf', '100-a.conf', '9-a.conf', 'B.conf', 'ZZ-a.conf', '_a.conf'), `${VENDOR}/a.conf`],
    seconds: 13,
  },
  {
    name: 'names sort as UTF-8, not as UTF-16',
    files: delays(ETC, { '😀.conf': 35, 'ｚ.conf': 34, 'é.conf': 33, '~.conf': 32, 'zzz.conf': 31 }),
    order: inEtc('zzz.conf', '~.conf', 'é.conf', 'ｚ.conf', '😀.conf'),
    seconds: 35,
  },
  {
    name: 'of two files with one name, only that in the stronger directory is read',
    files: {
      [MAIN]: delay(40),
      [`${ETC}/10-a.conf`]: delay(41),
      ...delays(RUN, { '10-a.conf': 42, '20-b.conf': 43 }),
      ...delays(LOCAL, { '20-b.conf': 44, '30-c.conf': 45 }),
      ...delays(VENDOR, { '30-c.conf': 46, '05-d.conf': 47 }),
      [`${VENDOR}/10-a.conf`]: { link: '/dev/null' },
    },
    order: [`${VENDOR}/05-d.conf`, `${ETC}/10-a.conf`, `${RUN}/20-b.conf`, `${LOCAL}/30-c.conf`],
    seconds: 45,
  },
  {
    name: 'hidden files, other suffixes and subdirectories are skipped',
    files: {
      ...delays(ETC, { '10-real.conf': 71, '20-copy.bak.conf': 72, '.zz-hidden.conf': 73, 'zz.conf.bak': 74 }),
      ...delays(ETC, { 'zz.conf~': 75, 'zz.CONF': 76, 'zz.cfg': 77, 'zz.conf.dpkg-old': 78, 'zz.conf.rpmnew': 79 }),
      ...delays(ETC, { zz: 80, 'sub/zz.conf': 81 }),
    },
    order: inEtc('10-real.conf', '20-copy.bak.conf'),
    seconds: 72,
  },
  {
    name: 'a link to nowhere masks its namesake',
    files: {
      [`${ETC}/10-a.conf`]: delay(91),
      [`${ETC}/50-b.conf`]: { link: 'missing-target' },
      [`${VENDOR}/50-b.conf`]: delay(92),
    },
    order: inEtc('10-a.conf', '50-b.conf'),
    seconds: 91,
  },
  {
    name: 'a comment after a header loses that file and all later ones',
    files: {
      ...delays(ETC, { '10-a.conf': 141, 'zz-provision.conf': 143 }),
      [`${ETC}/20-broken.conf`]: lines('[Login] # note', 'InhibitDelayMaxSec=142'),
    },
    order: inEtc('10-a.conf', '20-broken.conf', 'zz-provision.conf'),
    seconds: 141,
    brokenAt: { file: `${ETC}/20-broken.conf`, line: 1 },
  },
];

describe.for([247, 252, 257, 262])('logind %i', (version) => {
  test.for(CASES)('$name', ({ files, order, seconds, brokenAt }) => {
    const logind = resolveLogind(fileTree({ [MAIN]: '[Login]\n', ...files }), version);
    expect(logind).toMatchObject({ seconds, dropIns: order });
    expect(logind.brokenAt).toEqual(brokenAt);
  });

  test('a main file outside /etc counts from 256 on', () => {
    const files = fileTree({
      '/usr/lib/systemd/logind.conf': delay(111),
      '/run/systemd/logind.conf': delay(112),
      [`${ETC}/10-a.conf`]: lines('[Login]', 'KillUserProcesses=no'),
    });
    expect(resolveLogind(files, version).seconds).toBe(version < 256 ? 5 : 112);
  });

  test('a link to /dev/null masks, but on 262 costs the whole configuration', () => {
    const mask = `${ETC}/50-b.conf`;
    const files = {
      [`${ETC}/10-a.conf`]: delay(91),
      [mask]: { link: '/dev/null' },
      [`${VENDOR}/50-b.conf`]: delay(92),
    };
    const { seconds, brokenAt } = resolveLogind(fileTree(files), version);
    expect({ seconds, brokenAt }).toEqual(version < 262 ? { seconds: 91 } : { seconds: 5, brokenAt: { file: mask } });
  });

  test('a directory among the drop-ins loses the later files, and on 262 the earlier ones too', () => {
    const files = delays(ETC, { '10-a.conf': 91, '50-b.conf/inner': 92, '60-c.conf': 93 });
    const { seconds, brokenAt } = resolveLogind(fileTree(files), version);
    expect({ seconds, brokenAt }).toEqual({ seconds: version < 262 ? 91 : 5, brokenAt: { file: `${ETC}/50-b.conf` } });
  });
});

test.for([
  ['no header', 'InhibitDelayMaxSec=60\n'],
  ['a header in lower case', '[login]\nInhibitDelayMaxSec=60\n'],
  ['a comment after the value', delay('60 # one minute')],
  ['a quoted value', delay('"60"')],
  ['an empty value', delay('')],
])('%s leaves the earlier delay in force', ([, text]) => {
  const logind = resolveLogind(fileTree({ [MAIN]: delay(40), [`${ETC}/a.conf`]: text }), 252);
  expect(logind).toMatchObject({ seconds: 40, source: { file: MAIN, line: 2 } });
});
