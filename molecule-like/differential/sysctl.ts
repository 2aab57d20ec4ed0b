import { resolveSysctls, SYSCTL_CONF, winnerOf } from '../../src/facts/kernel/sysctl.ts';
import type { Subject } from './compare.ts';
import type { Random } from './random.ts';
import { type Mark, textOf } from './tree.ts';

const DIRECTORIES = ['/etc', '/run', '/usr/local/lib', '/usr/lib'].map((root) => `${root}/sysctl.d`);
/** They take any mark, and belong to the container's network namespace. */
const KEYS = [
  ...['net.ipv4.tcp_keepalive_time', 'net.ipv4.tcp_keepalive_intvl'],
  ...['all', 'default', 'lo'].map((name) => `net.ipv4.conf.${name}.tag`),
];
const GLOBS = ['*', 'l?', '[ad]*', '[!l]*'].map((name) => `net.ipv4.conf.${name}.tag`);
/** What sysctl.sh sets first. */
const UNTOUCHED = '77';

function line(random: Random, mark: Mark): string {
  const dotted = random.rarely(0.3, [...GLOBS, 'net.ipv4.no_such_key'], random.pick(KEYS));
  const path = dotted.replaceAll('.', '/');
  const [key, value] = [random.rarely(0.2, [path, path, `/${path}`], dotted), mark()];
  const unusual = [
    ...[`${key}=${value}`, ` \t${key}\t=  ${value} `, `-${key} = ${value}`, `-${key}`, key],
    ...[`#${key} = ${value}`, ` ; ${key} = ${value}`, `# note \\\n${key} = ${value}`],
  ];
  return random.rarely(0.4, unusual, `${key} = ${value}`);
}

export const sysctl: Subject = {
  script: 'sysctl.sh',
  canBeFatal: false,
  isDropIn: (file) => file !== SYSCTL_CONF,

  generate(tree) {
    const { random } = tree;
    const content = (mark: Mark): string =>
      textOf(
        random,
        random.times(1, 4, () => line(random, mark)),
      );
    if (random.chance(0.6)) tree.add(SYSCTL_CONF, 'file', content(tree.marksOf(SYSCTL_CONF)));
    if (random.chance(0.4)) tree.add('/etc/sysctl.d/99-sysctl.conf', 'link', '../sysctl.conf');
    const names = tree.names('.conf');
    random.times(1, 8, () => tree.place(`${random.pick(DIRECTORIES)}/${random.pick(names)}`, 0.2, content));
    tree.words.push(...KEYS);
  },

  real(output) {
    const values = output.split('\n');
    const names = ['systemd', 'procps'].flatMap((program) => KEYS.map((key) => `${program} ${key}`));
    return Object.fromEntries(names.map((name, index) => [name, values[index] ?? null]));
  },

  ours(files) {
    const { atBoot, byProcps, dropIns } = resolveSysctls(files);
    // We name the file behind a link, as the one to edit. Marks go by the link, except those of sysctl.conf.
    const named = (file?: string): string | undefined =>
      file === SYSCTL_CONF ? file : dropIns.find((path) => (files.stat(path)?.link ?? path) === file);
    return Object.fromEntries(
      Object.entries({ systemd: atBoot, procps: byProcps }).flatMap(([program, assignments]) =>
        KEYS.map((key) => {
          const winner = winnerOf(assignments, key);
          return [`${program} ${key}`, { value: winner?.value ?? UNTOUCHED, file: named(winner?.source.file) }];
        }),
      ),
    );
  },
};
