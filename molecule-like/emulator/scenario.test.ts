// A kernel patches its own code at boot, and when a pod first gets a CPU limit. If that hangs the emulator, any scenario can fail by chance.
import { describe, expect, test } from 'vitest';
import { labNode } from '../lab/scenario.ts';

describe("the lab's emulator", () => {
  const node = labNode('stock');

  test("runs on while one CPU patches the scheduler's code 3,000 times and the other runs that code", async () => {
    const { vm } = node();
    await vm.sh("systemd-run --unit switching taskset -c 1 sh -c 'dd if=/dev/zero bs=1 | cat >/dev/null'");
    await vm.sh(`
      taskset -p -c 0 $$
      for i in $(seq 3000); do echo $((i % 2)) >/proc/sys/kernel/sched_schedstats; done`);
    expect(await vm.sh('systemctl is-active switching')).toBe('active');
  });
});
