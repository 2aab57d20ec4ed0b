import { describe, expect, test } from 'vitest';
import { until } from '../lab/poll.ts';
import { reportOf, startProvision, withInventory } from '../lab/provision.ts';
import { expectStatus, labNode } from '../lab/scenario.ts';

const declared = { timeouts: { confirm: '30s' }, kubelet: { config: { maxPods: 42 } } };

describe('a run is broken into once the kubelet has its new file', () => {
  const node = labNode('healthy');

  async function applyAnd(breakIn, host = declared) {
    const kubelet = await node().invocation('kubelet');
    return withInventory(node().inventory(host), async (inventory) => {
      const applying = startProvision(['apply', inventory, '--json']);
      await until('the new kubelet', async () => (await node().invocation('kubelet')) !== kubelet);
      await breakIn(applying);
      return await applying;
    });
  }

  async function expectOldNode(breakIn) {
    const files = await node().files();
    const result = await breakIn();
    await node().vm.waitFor('grep -qx undone /var/lib/provision/latest/status');
    expect(await node().files()).toBe(files);
    expect((await node().configz()).maxPods).toBe(110);
    return result;
  }

  test('killed: the node turns other runs away, and then undoes the run by itself', async () => {
    await expectOldNode(async () => {
      await applyAnd((applying) => applying.kill('SIGKILL'));
      const { findings } = await expectStatus(node().provision('apply', declared), 'refused', 1);
      expect(findings).toMatchObject([{ id: 'node-busy', message: expect.stringMatching(/run \d{8}T\S+ of \S+@/) }]);
    });
  });

  test('asleep: it wakes up too late, and reports what the node did', async () => {
    const output = await expectOldNode(() =>
      applyAnd(async ({ child }) => {
        child.kill('SIGSTOP');
        await node().vm.waitFor('grep -qx undone /var/lib/provision/latest/status');
        child.kill('SIGCONT');
      }),
    );
    expect(reportOf(output), output.stdall).toMatchObject({
      status: 'rolled-back',
      findings: [{ id: 'undone-by-node' }],
    });
  });

  test('Ctrl-C: the controller rolls back', async () => {
    const output = await expectOldNode(() => applyAnd(({ child }) => child.kill('SIGINT')));
    expect(reportOf(output), output.stdall).toMatchObject({ status: 'rolled-back', findings: [{ id: 'interrupted' }] });
  });

  test('a power cut: the next boot undoes the run before the kubelet starts', async () => {
    const patient = { ...declared, timeouts: { confirm: '5m' } };
    const output = await expectOldNode(() => applyAnd(() => node().vm.cutPower(), patient));
    expect(reportOf(output), output.stdall).toMatchObject({
      status: 'rolled-back',
      findings: [{ id: 'undone-by-node' }],
    });
    expect(await node().vm.sh('journalctl -b _PID=1 -g "Start(ing|ed) kubelet" | wc -l')).toBe('1');
  });

  test('a dropped connection is ridden out', async () => {
    const output = await applyAnd(() => node().vm.sh('kill "$(pgrep -u ops -x sshd)"'));
    expect(reportOf(output).status, output.stdall).toBe('changed');
    expect((await node().configz()).maxPods).toBe(42);
  });

  test('of two runs that race for the node, one writes', async () => {
    const runs = await node().vm.sh('ls /var/lib/provision/runs | wc -l');
    const reports = await Promise.all(
      [50, 60].map((maxPods) => node().provision('apply', { kubelet: { config: { maxPods } } })),
    );
    expect(reports.map(({ status }) => status).sort()).toEqual(['changed', 'refused']);
    expect((await node().configz()).maxPods).toBe(reports[0].status === 'changed' ? 50 : 60);
    expect(Number(await node().vm.sh('ls /var/lib/provision/runs | wc -l'))).toBe(Number(runs) + 1);
  });
});
