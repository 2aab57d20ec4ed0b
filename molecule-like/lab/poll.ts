import { setTimeout as sleep } from 'node:timers/promises';

/** Emulated machines are slow and uneven, so the lab polls and never sleeps for a fixed time. */
export async function until(what: string, holds: () => Promise<boolean>, seconds = 180): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`gave up after ${seconds} s of waiting for ${what}`);
    await sleep(1000);
  }
}
