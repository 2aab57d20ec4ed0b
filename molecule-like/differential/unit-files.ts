// Generates a service: unit files, drop-ins and environment files.
import type { Random } from './random.ts';
import { HOME, type Mark, type Tree, textOf } from './tree.ts';
import { type Assignment, unitText } from './unit-syntax.ts';

const COMMON_ROOTS = ['/etc', '/run', '/usr/local/lib', '/usr/lib'].map((root) => `${root}/systemd/system`);
const RARE_ROOTS = [
  ...['/etc', '/run'].flatMap((root) => [`${root}/systemd/system.control`, `${root}/systemd/system.attached`]),
  ...['transient', 'generator.early', 'generator', 'generator.late'].map((name) => `/run/systemd/${name}`),
];
export const VARIABLES = ['A', 'B', 'C'];
const ENVIRONMENT_FILES = ['a.env', 'B.env', '.c.env'].map((name) => `${HOME}/env/${name}`);
/** It waits, and ignores its arguments. */
const IDLE = '/opt/differential/idle';

function environmentWord(random: Random, mark: Mark): string {
  const [name, n] = [random.pick(VARIABLES), mark()];
  const unusual = [
    ...[`"${name}=-a${n} -b${n}"`, `${name}="-a${n}  -b${n}"`, `'${name}=${n} "b ${n}"'`, `${name}=${n} -b`],
    ...[`"${name}=${n}\\tb${n}"`, `${name}=${n}\\x41\\102\\u00e9`, `${name}=${n}\\\\b`, `"${name}=${n}\\"b"`],
    ...[`${name}=${n}%%`, `${name}=${n}$B`, `${name}=`, name, `1${name}=${n}`, `"${name}=${n}`, `${name}=${n}\\d`],
  ];
  return random.rarely(0.5, unusual, `${name}=${n}`);
}

function environmentLine(random: Random, mark: Mark): string {
  const [name, n] = [random.pick(VARIABLES), mark()];
  const values = [
    ...[`-a${n} -b${n}`, `"-a${n} -b${n}"`, `'${n} "b ${n}"'`, `"${n} 'b ${n}'"`, `-a="${n} b"`, `"${n}" 'b' c`],
    ...[`${n} # note`, `${n} \\\n  b${n}`, `"${n}\nb${n}"`, `"${n} \\\nb"`, `"${n}\\"b\\d\\$"`, `${n}\\ b\\\\c`],
    ...[`${n}$B%%`, `${n}'b`, `"${n}`, `'${n}\\'`, ''],
  ];
  const lines = [`export ${name}=${n}`, ` ${name} = ${n} `, `#${name}=${n}`, `;${name}=${n}`, name, `=${n}`];
  return random.rarely(0.2, lines, `${name}=${random.rarely(0.6, values, `${n}`)}`);
}

function commandLine(random: Random, mark: Mark): string {
  const word = (): string => {
    const [name, n] = [random.pick(VARIABLES), mark()];
    const unusual = [
      ...[
        `\${${name}}`,
        `-a=\${${name}}`,
        `-a=$${name}`,
        `"$${name}"`,
        `$${name}/b`,
        `$$${name}`,
        '$UNSET',
        '${UNSET}',
      ],
      ...[`"${n} b"`, `-a='${n} b'`, `${n}%%`, `${n}\\sb`, `${n}\\d`, '""', '\\;', '";"', `#${n}`],
    ];
    return random.rarely(
      0.01,
      [`"${n}`, '; /bin/true', ';'],
      random.rarely(0.5, unusual, random.pick([`$${name}`, `$${name}`, `-a${n}`])),
    );
  };
  const program = random.rarely(0.2, ['-/bin/sh', ':/bin/sh', '@/bin/sh name', '"/bin/sh"', 'sh'], '/bin/sh');
  return [program, IDLE, ...random.times(1, 5, word)].join(' ');
}

function assignments(random: Random, mark: Mark): Assignment[] {
  const one = (section: string, key: string, value: string): Assignment[] => [
    [section, key, random.rarely(0.12, [''], value)],
  ];
  const environment = (): Assignment[] =>
    one('Service', 'Environment', random.times(1, 3, () => environmentWord(random, mark)).join(' '));
  const environmentFile = (): Assignment[] => {
    const path = random.rarely(
      0.3,
      [`${HOME}/env/*.env`, `${HOME}/env/?.env`, 'a.env'],
      random.pick(ENVIRONMENT_FILES),
    );
    return one('Service', 'EnvironmentFile', random.rarely(0.2, [''], '-') + path);
  };
  const command = (): Assignment[] => [
    ...random.rarely<Assignment[]>(0.07, [[]], [['Service', 'ExecStart', '']]),
    ['Service', 'ExecStart', commandLine(random, mark)],
  ];
  const unset = (): Assignment[] => one('Service', 'UnsetEnvironment', random.pick(VARIABLES));
  const makers = [
    ...[environment, environment, environment, environmentFile, environmentFile, command],
    () => one('Service', 'SyslogIdentifier', `name${mark()}`),
    () => one('Service', 'LimitNOFILE', `${mark()}`),
    () => one('Service', 'RestartSec', `${mark()}us`),
    () => one('Unit', 'After', `other${mark()}.service`),
    () => one('Unit', 'Documentation', `man:page${mark()}`),
  ];
  return random.times(1, 5, () => random.rarely(0.03, [unset], random.pick(makers))()).flat();
}

export function generateService(tree: Tree, name: string): void {
  const { random } = tree;
  const root = (): string => random.rarely(0.3, RARE_ROOTS, random.pick(COMMON_ROOTS));
  random.times(random.chance(0.03) ? 0 : 1, 2, () =>
    tree.place(`${root()}/${name}`, 0.08, (mark) => {
      const lead = ['[Service]', 'Type=exec', `ExecStart=${commandLine(random, mark)}`];
      return unitText(random, assignments(random, mark), lead);
    }),
  );
  const names = tree.names('.conf');
  random.times(1, 7, () => {
    const path = `${root()}/${random.rarely(0.25, ['service'], name)}.d/${random.pick(names)}`;
    tree.place(path, 0.15, (mark) => unitText(random, assignments(random, mark)));
  });
  for (const path of random.some(2, 3, ENVIRONMENT_FILES)) {
    tree.place(path, 0.15, (mark) =>
      textOf(
        random,
        random.times(1, 3, () => environmentLine(random, mark)),
      ),
    );
  }
}
