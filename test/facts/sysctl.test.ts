// Each answer is what systemd-sysctl 252 and procps 4.0.2 left in the kernel. Undefined is a key that they left alone.
import { expect, test } from 'vitest';
import { resolveSysctls, winnerOf } from '../../src/facts/kernel/sysctl.ts';
import { fileTree, lines } from '../support/files.ts';

const TTL = 'net.ipv4.ip_default_ttl';
const ttl = (value: number) => lines(`${TTL} = ${value}`);
const LINKED = {
  '/etc/sysctl.conf': ttl(91),
  '/etc/sysctl.d/99-sysctl.conf': { link: '../sysctl.conf' },
  '/etc/sysctl.d/99-kubernetes.conf': ttl(92),
};
const GLOBBED = {
  '/etc/sysctl.d/10-a.conf': lines('net/ipv4/conf/lo/rp_filter = 1', '-net.ipv4.conf.all.rp_filter'),
  '/etc/sysctl.d/90-b.conf': lines('net.ipv4.conf.*.rp_filter = 2', '-net.ipv4.no_such_key = 1'),
};
const filter = (name: string) => ({ files: GLOBBED, key: `net.ipv4.conf.${name}.rp_filter` });
const LO = 'net.ipv4.conf.lo.tag';
const ANY = 'net.ipv4.conf.*.tag';
const rooted = (key: string) => `/${key.replaceAll('.', '/')}`;
const oneFile = (...text: string[]) => ({ files: { '/etc/sysctl.d/a.conf': lines(...text) }, key: LO });

test.for([
  {
    name: 'names sort by bytes, and the stronger directory hides or masks a name',
    files: {
      '/etc/sysctl.d/9-a.conf': ttl(9),
      '/etc/sysctl.d/10-a.conf': ttl(10),
      '/usr/lib/sysctl.d/99-z.conf': ttl(99),
      '/etc/sysctl.d/99-z.conf': { link: '/dev/null' },
      '/run/sysctl.d/K8s.conf': ttl(70),
      '/usr/local/lib/sysctl.d/k8s.conf': ttl(71),
      '/usr/lib/sysctl.d/k8s.conf': ttl(72),
      '/etc/sysctl.d/zz.conf.bak': ttl(73),
    },
    boot: '71',
    procps: '71',
  },
  {
    name: 'only procps reads an unlinked sysctl.conf, and last',
    files: { '/etc/sysctl.conf': ttl(81), '/etc/sysctl.d/zz-provision.conf': ttl(82) },
    boot: '82',
    procps: '81',
  },
  { name: 'a linked sysctl.conf beats 99-kubernetes.conf', files: LINKED, boot: '91', procps: '91' },
  {
    name: 'only procps reads a hidden file',
    files: { '/etc/sysctl.d/.hidden.conf': ttl(101), '/etc/sysctl.d/10-a.conf': lines('net.ipv4.ip_forward = 1') },
    boot: undefined,
    procps: '101',
  },
  { name: 'a glob sets what no line names', ...filter('default'), boot: '2', procps: '2' },
  { name: 'a glob yields to an earlier line, written as a path', ...filter('lo'), boot: '1', procps: '1' },
  { name: 'a glob skips a bare -key', ...filter('all'), boot: undefined, procps: undefined },
  {
    name: 'only systemd lets a bare -key take a line back',
    ...oneFile(`${LO}=1`, `-${LO}`),
    boot: undefined,
    procps: '1',
  },
  {
    name: 'a bare -glob takes back no other glob',
    ...oneFile('net.ipv4.conf.l?.tag=1', `${ANY}=2`, `-${ANY}`),
    boot: '1',
    procps: '2',
  },
  { name: 'a class can be negated with !', ...oneFile('net.ipv4.conf.[!a]*.tag=1'), boot: '1', procps: '1' },
  {
    name: 'for procps a glob beats a key with a leading slash',
    ...oneFile(`${rooted(LO)}=1`, `${ANY}=2`),
    boot: '1',
    procps: '2',
  },
  {
    name: 'for procps a glob with a leading slash beats a key',
    ...oneFile(`${LO}=1`, `${rooted(ANY)}=2`),
    boot: '1',
    procps: '2',
  },
  {
    name: 'a glob yields where both have a leading slash',
    ...oneFile(`${rooted(LO)}=1`, `${rooted(ANY)}=2`),
    boot: '1',
    procps: '1',
  },
])('$name', ({ files, key = TTL, boot, procps }) => {
  const { atBoot, byProcps } = resolveSysctls(fileTree(files));
  expect({ boot: winnerOf(atBoot, key)?.value, procps: winnerOf(byProcps, key)?.value }).toEqual({ boot, procps });
});

test('the source of a linked line is the file to edit', () => {
  expect(winnerOf(resolveSysctls(fileTree(LINKED)).atBoot, TTL)?.source).toEqual({ file: '/etc/sysctl.conf', line: 1 });
});
