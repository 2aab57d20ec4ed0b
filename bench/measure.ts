// Runs commands in turns, and gives the median of each.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

export interface Contestant {
  name: string;
  command: string[];
  env?: Record<string, string>;
  /** Beyond its exit code. A run that did less than the others must not count. */
  succeeded?(output: string): boolean;
  cleanUp?(): Promise<void>;
}

export interface Cost {
  seconds: number;
  /** Of the process and the children that it waited for. */
  cpuSeconds: number;
  /** Of the largest process. */
  peakMiB: number;
}

async function timed({ name, command, env, succeeded, cleanUp }: Contestant): Promise<Cost> {
  const start = performance.now();
  const child = spawn('/usr/bin/time', ['--format=%U %S %M', ...command], {
    env: { PATH: process.env.PATH, HOME: process.env.HOME, LC_ALL: 'C.UTF-8', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  const seconds = (performance.now() - start) / 1000;
  await cleanUp?.();
  if (code !== 0 || succeeded?.(stdout) === false)
    throw new Error(`${name} failed:\n${(stdout + stderr).slice(-4000)}`);
  const [user = 0, system = 0, peakKiB = 0] = stderr.trim().split(/\s/).slice(-3).map(Number);
  return { seconds, cpuSeconds: user + system, peakMiB: peakKiB / 1024 };
}

export async function measure(contestants: Contestant[], rounds: number): Promise<Map<string, Cost>> {
  const costs = contestants.map((): Cost[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contestant] of contestants.entries()) costs[index]?.push(await timed(contestant));
  }
  const median = (runs: Cost[], key: keyof Cost): number =>
    runs.map((run) => run[key]).sort((a, b) => a - b)[runs.length >> 1] ?? Number.NaN;
  return new Map(
    costs.map((runs, index) => [
      contestants[index]?.name ?? '',
      { seconds: median(runs, 'seconds'), cpuSeconds: median(runs, 'cpuSeconds'), peakMiB: median(runs, 'peakMiB') },
    ]),
  );
}

/** As a Markdown table. The last column is each wall time over the first row's. */
export function printCosts(title: string, costs: Map<string, Cost>): void {
  const [first] = costs.values();
  console.log(`\n| ${title} | wall, s | controller CPU, s | peak, MiB | wall / first row |\n|---|--:|--:|--:|--:|`);
  for (const [name, { seconds, cpuSeconds, peakMiB }] of costs) {
    const cells = [
      seconds.toFixed(3),
      cpuSeconds.toFixed(2),
      peakMiB.toFixed(0),
      (seconds / (first?.seconds ?? 0)).toFixed(2),
    ];
    console.log(`| ${name} | ${cells.join(' | ')} |`);
  }
}
