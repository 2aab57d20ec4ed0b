// Breaks one run at every point between two of its primitives. See docs/faults.md.
import { parseArgs } from 'node:util';
import fc from 'fast-check';
import pLimit from 'p-limit';
import { SEED } from '../../test/support/seed.ts';
import type { Guest } from '../lab/guest.ts';
import { LabNode } from '../lab/node.ts';
import { Vm } from '../lab/vm.ts';
import { NEEDS_KERNEL, prepare } from './subject.ts';
import { type Fault, inUndo, type Reference, runTrial, type Trial, takeReference } from './trial.ts';

const { values: options } = parseArgs({
  options: {
    on: { type: 'string', default: 'containers,vms' },
    sample: { type: 'string' },
    seed: { type: 'string', default: `${SEED}` },
    'power-cuts': { type: 'string', default: '16' },
    only: { type: 'string', default: '' },
  },
});

interface Series {
  name: string;
  atOnce: number;
  create(): Promise<LabNode<Guest>>;
  trials(points: string[]): Trial[];
}

const at = (points: string[], fault: Fault): Trial[] => points.map((point) => ({ fault, points: [point] }));

/** Evenly spaced, from a place that the seed picks. */
function spread<T>(items: T[], count: number): T[] {
  const [offset = 0] = fc.sample(fc.nat(items.length - 1), { seed: Number(options.seed), numRuns: 1, unbiased: true });
  return items.filter((_, index) => ((index + offset) * count) % items.length < count);
}

const SERIES: Series[] = [
  {
    name: 'containers',
    atOnce: 4,
    create: () => LabNode.inContainer(),
    trials: (points) => [
      ...at(points, 'controller killed'),
      ...at(points, 'connection dropped'),
      ...at(
        points.filter((point) => point.startsWith('undo: ')),
        'undo script killed',
      ),
    ],
  },
  {
    name: 'vms',
    atOnce: 2,
    create: () => LabNode.create('healthy'),
    trials(points) {
      const ofKernel = points.filter((point) => NEEDS_KERNEL.test(point));
      const [forwards, backwards] = [ofKernel.filter((point) => !inUndo(point)), ofKernel.filter(inUndo)];
      return [
        ...at(spread(points, Number(options['power-cuts'])), 'power cut'),
        // A controller that dies at the first point of an undo is dead at the others.
        ...at([...forwards, ...backwards.slice(0, 1)], 'controller killed'),
        ...[forwards, backwards].map((all): Trial => ({ fault: 'connection dropped', points: all })),
      ];
    },
  },
];

/** Prepared VMs that are not in use. Rewinding one is quicker than preparing another. */
const idle: LabNode<Guest>[] = [];

async function onFreshNode<T>({ create }: Series, use: (node: LabNode<Guest>) => Promise<T>): Promise<T> {
  const used = idle.pop();
  const node = used ?? (await create());
  try {
    if (!used) await prepare(node);
    if (node.vm instanceof Vm) await (used ? node.vm.rewind('prepared') : node.vm.save('prepared'));
    return await use(node);
  } catch (cause) {
    throw new Error(`${(cause as Error).message}\n${await node.lastWords()}`);
  } finally {
    if (node.vm instanceof Vm) idle.push(node);
    else await node.destroy();
  }
}

const describe = ({ fault, points }: Trial): string =>
  `${fault} at ${points.length > 1 ? `${points.length} points from ` : ''}${points[0]}`;

async function attempt(series: Series, trial: Trial, reference: Reference): Promise<string> {
  const start = Date.now();
  const end = await onFreshNode(series, (node) => runTrial(node, trial, reference)).catch((cause: Error) => {
    console.error(`${describe(trial)}: ${cause.message}`);
    process.exitCode = 1;
    return 'FAILED';
  });
  console.log(`${end.padEnd(6)} ${`${Math.round((Date.now() - start) / 1000)} s`.padStart(5)}  ${describe(trial)}`);
  return `${trial.fault}: ${end}`;
}

for (const series of SERIES.filter(({ name }) => options.on.split(',').includes(name))) {
  const reference = await onFreshNode(series, takeReference);
  const all = series.trials(reference.points).filter((trial) => new RegExp(options.only).test(describe(trial)));
  const trials = options.sample ? spread(all, Number(options.sample)) : all;
  const undoPoints = reference.points.filter(inUndo).length;
  console.log(
    `${series.name}: ${reference.points.length} points, ${undoPoints} of them in the undo; ${trials.length} trials, with --seed ${options.seed}`,
  );
  const ends = await pLimit(series.atOnce).map(trials, (trial) => attempt(series, trial, reference));
  await Promise.all(idle.splice(0).map((node) => node.destroy()));
  for (const end of [...new Set(ends)].sort())
    console.log(`${series.name}, ${end}: ${ends.filter((other) => other === end).length}`);
}
