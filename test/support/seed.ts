import { spawnSync } from 'node:child_process';

function seedOfCommit(): number {
  const { stdout } = spawnSync('git', ['rev-parse', 'HEAD'], { cwd: import.meta.dirname, encoding: 'utf8' });
  // A copy of the source that is no checkout has no commit.
  return Number.parseInt(stdout?.slice(0, 7), 16) || 1;
}

/** Of every property test and sample. Each commit tries other cases, and `SEED=N` repeats a run. */
export const SEED = Number(process.env.SEED) || seedOfCommit();

/** vitest's global setup. */
export function setup(): void {
  console.log(`The seed is ${SEED}. Set SEED=${SEED} to repeat this run.`);
}
