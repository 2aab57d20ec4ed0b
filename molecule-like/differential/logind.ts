import { resolveLogind } from '../../src/facts/logind.ts';
import type { Subject } from './compare.ts';
import type { Random } from './random.ts';
import type { Mark } from './tree.ts';
import { type Assignment, unitText } from './unit-syntax.ts';

const ROOTS = ['/etc', '/run', '/usr/local/lib', '/usr/lib'].map((root) => `${root}/systemd`);

function timeSpan(random: Random, seconds: number): string {
  const [minutes, rest] = [Math.floor(seconds / 60), seconds % 60];
  const valid = [`${seconds}s`, `${seconds} sec`, `${minutes}min ${rest}s`, `${minutes}m${rest}`, `${seconds}000ms`];
  const invalid = ['', `"${seconds}"`, `${seconds} # note`, `${seconds}S`, `-${seconds}`, `${seconds}.`];
  return random.rarely(0.5, [...valid, `+${seconds}`, `0${seconds}`, '0', 'infinity', ...invalid], `${seconds}`);
}

export const logind: Subject = {
  script: 'logind.sh',
  canBeFatal: false,
  isDropIn: (file) => file.includes('.conf.d/'),

  generate(tree) {
    const { random } = tree;
    const content = (mark: Mark): string =>
      unitText(
        random,
        random.times(1, 2, (): Assignment => ['Login', 'InhibitDelayMaxSec', timeSpan(random, mark())]),
      );
    for (const root of ROOTS) if (random.chance(0.5)) tree.place(`${root}/logind.conf`, 0.15, content);
    const names = tree.names('.conf');
    random.times(1, 8, () => {
      const name = random.rarely(0.05, ['sub/'], '') + random.pick(names);
      tree.place(`${random.pick(ROOTS)}/logind.conf.d/${name}`, 0.2, content);
    });
  },

  real(output) {
    const [version, microseconds] = output.split('\nt ');
    if (!version?.startsWith('systemd 252 ')) throw new Error(`this is not systemd 252: ${output}`);
    return { seconds: Number(microseconds) >= 2 ** 64 ? Infinity : Number(microseconds) / 1e6 };
  },

  ours(files) {
    const { seconds, source } = resolveLogind(files, 252);
    return { seconds: { value: seconds, file: source?.file } };
  },
};
