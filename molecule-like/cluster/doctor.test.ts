// A healthy cluster at work gives doctor no error.
import { expect, test } from 'vitest';
import { settle, sharedCluster } from './judge.ts';

const cluster = sharedCluster('1.33.4', ['w1']);

/** `disturb` runs before each look, for a minute. */
async function expectNoErrorWhile(disturb: () => Promise<unknown>) {
  await settle(cluster());
  for (const end = Date.now() + 60_000; Date.now() < end; ) {
    await disturb();
    const { exitCode, output } = await cluster().provision(['doctor'], {});
    expect(exitCode, output).toBe(0);
  }
}

test('while pods come and go', () =>
  expectNoErrorWhile(() => cluster().kubectl('delete', 'pods', '--all', '--wait=false', '--grace-period=1')));

test('in the minute after both daemons have restarted', () => {
  let restarted: Promise<unknown>;
  return expectNoErrorWhile(() => {
    restarted ??= cluster().sh('w1', 'systemctl restart containerd kubelet');
    return restarted;
  });
});
