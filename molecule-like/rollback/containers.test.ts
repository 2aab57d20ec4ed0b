import { describe, expect, test } from 'vitest';
import { until } from '../lab/poll.ts';
import { startProvision, withInventory } from '../lab/provision.ts';
import { containerNode, expectStatus, expectUntouched } from '../lab/scenario.ts';

const maxPods = (number) => ({ kubelet: { config: { maxPods: number } } });
const ttl = (number) => ({ kernel: { sysctl: { 'net.ipv4.ip_default_ttl': number } } });
const DROP_IN = '/etc/kubernetes/kubelet.conf.d/zz-provision.conf';

describe('history and rollback', () => {
  const node = containerNode();
  const apply = async (declared, ...flags) =>
    (await expectStatus(node().provision('apply', declared, ...flags), 'changed', 0)).run;
  const rollback = (status, exitCode, ...flags) =>
    expectStatus(node().provision('rollback', {}, ...flags), status, exitCode);
  const history = async () => (await expectStatus(node().provision('history', {}), 'ok', 0)).runs ?? [];
  const runs: string[] = [];
  const files: string[] = [];

  test('prepare: three runs, and one that fails', async () => {
    await node().vm.sh("echo 'KUBELET_EXTRA_ARGS=--max-pods=50' >/etc/default/kubelet; systemctl restart kubelet");
    await node().vm.waitFor('lab healthy');
    for (const declared of [
      maxPods(41),
      { ...maxPods(42), ...ttl(99) },
      { ...maxPods(43), cgroup: { driver: 'cgroupfs' } },
    ]) {
      files.push(await node().files());
      runs.push(await apply(declared, '--disrupt'));
    }
    const failing = { ...maxPods(43), cgroup: { driver: 'cgroupfs' }, verify: { commands: ['false'] } };
    await expectStatus(node().provision('apply', failing), 'rolled-back', 1);
  });

  test('history tells what each did, and writes nothing; the journal is for root alone', async () => {
    expect(await expectUntouched(node(), history)).toMatchObject([
      { status: 'undone', reason: expect.stringContaining('verify.commands[0]') },
      { id: runs[2], status: 'committed' },
      { id: runs[1], status: 'committed' },
      { id: runs[0], inventory: 'lab', settings: [{ key: 'kubelet.config.maxPods', was: 50, wanted: 41 }] },
    ]);
    expect(await node().vm.sh('stat -c %a:%U /var/lib/provision')).toBe('700:root');
  });

  test("an operator's later edit is not overwritten", async () => {
    await node().vm.sh(`cp -a ${DROP_IN} /root/ours; echo 'podPidsLimit: 999' >>${DROP_IN}`);
    const { findings } = await expectUntouched(node(), () => rollback('refused', 1, '--disrupt'));
    expect(findings).toMatchObject([{ id: 'file-edited-since', source: { file: DROP_IN } }]);
    const byHand = node().vm.sh(`sh /var/lib/provision/runs/${runs[2]}/undo.sh --rollback`);
    await expect(byHand).rejects.toThrow(`${DROP_IN} was changed by someone else`);
    expect(await node().vm.sh(`cat ${DROP_IN}`)).toContain('999');
    await node().vm.sh(`cp -a /root/ours ${DROP_IN}`);
  });

  test('rollback undoes the last run that changed something, behind the same gate as apply', async () => {
    await expectUntouched(node(), () => rollback('blocked', 2));
    expect((await rollback('changed', 0, '--disrupt')).undone).toEqual([runs[2]]);
    expect(await node().files()).toBe(files[2]);
    expect(await node().configz()).toMatchObject({ maxPods: 42, cgroupDriver: 'systemd' });
    await node().podRunsIn('systemd');
    await expectStatus(node().provision('check', { ...maxPods(42), ...ttl(99) }), 'ok', 0);
  });

  test('--to keeps that run, and undoes all since', async () => {
    const later = await apply({ ...maxPods(44), ...ttl(77) });
    await expectUntouched(node(), () => rollback('refused', 1, '--to', '20200101T000000Z-0000'));
    expect((await rollback('changed', 0, '--to', runs[0])).undone).toEqual([later, runs[1]]);
    expect(await node().files()).toBe(files[1]);
    expect([(await node().configz()).maxPods, await node().vm.sh('sysctl -n net.ipv4.ip_default_ttl')]).toEqual([
      41,
      '64',
    ]);
    await expectUntouched(node(), () => rollback('ok', 0, '--to', runs[0]));
  });

  test('both work with both daemons down', async () => {
    await node().vm.sh(`
      mkdir /etc/systemd/system/containerd.service.d; cd /etc/systemd/system/containerd.service.d
      printf '[Service]\\nExecStart=\\nExecStart=/usr/bin/containerd --no-such-option\\n' >50-site.conf
      systemctl daemon-reload; systemctl restart containerd kubelet || true`);
    await node().logs('containerd', 'flag provided but not defined');
    expect((await history())[1]).toMatchObject({ status: 'undone' });
    const { findings } = await expectStatus(
      node().provision('rollback', { timeouts: { verify: '10s' } }),
      'changed',
      0,
    );
    expect(findings.map(({ id }) => id)).toContain('containerd-cannot-start');
    await node().vm.sh(
      'rm -r /etc/systemd/system/containerd.service.d; systemctl daemon-reload; systemctl restart containerd kubelet',
    );
    expect(await node().files()).toBe(files[0]);
    expect((await node().configz()).maxPods).toBe(50);
    expect((await rollback('ok', 0)).findings).toMatchObject([{ id: 'nothing-to-roll-back' }]);
  });

  test('a rollback that loses its controller and its script is finished by the node', async () => {
    await node().vm.sh(`
      printf '[Service]\\nExecStartPre=/bin/sleep 3\\nExecStart=/bin/sleep infinity\\n' >/etc/systemd/system/slow.service
      systemctl start slow`);
    const before = await node().files();
    await apply({ ...maxPods(45), files: { '/etc/slow.conf': { content: '', restart: ['slow'] } } });
    await withInventory(node().inventory({}), async (inventory) => {
      const controller = startProvision(['rollback', inventory]);
      await until('the undo', () => node().vm.succeeds("pgrep -f 'restart -- slo[w]'"));
      controller.child?.kill('SIGKILL');
      await node().vm.sh("kill -KILL $(pgrep -f 'undo.sh --rollbac[k]')");
    });
    await node().vm.waitFor('grep -qx undone /var/lib/provision/latest/status');
    expect([await node().files(), (await node().configz()).maxPods]).toEqual([before, 50]);
  });

  test('a run that was left open, with no watchdog, is the one that rollback undoes', async () => {
    const kept = await apply(ttl(88));
    await withInventory(
      node().inventory({ ...ttl(89), verify: { commands: ['touch /run/held; sleep 5'] } }),
      async (inventory) => {
        const controller = startProvision(['apply', inventory]);
        await node().vm.waitFor('test -e /run/held');
        controller.child?.kill('SIGKILL');
        await node().vm.sh("systemctl stop 'provision-switch-*'");
      },
    );
    expect((await rollback('changed', 0)).undone).not.toContain(kept);
    expect(await node().vm.sh('sysctl -n net.ipv4.ip_default_ttl')).toBe('88');
  });

  test('the node keeps 20 committed runs, and does not pretend to reach past them', async () => {
    const ids = [];
    for (let number = 1; number <= 22; number++) ids.push(await apply(ttl(100 + number)));
    const committed = (await history()).filter(({ status }) => status === 'committed');
    expect(committed.map(({ id }) => id)).toEqual(ids.slice(2).reverse());
    expect(await node().vm.succeeds(`test -e /var/lib/provision/runs/${ids[1]}`)).toBe(false);
    // This one is still listed, as undone.
    expect((await rollback('refused', 1, '--to', runs[0])).findings).toMatchObject([{ id: 'run-pruned' }]);
  });
});

describe('across a fleet', () => {
  const nodes = [containerNode(), containerNode()];
  const live = () => Promise.all(nodes.map((node) => node().vm.sh('sysctl -n net.ipv4.ip_default_ttl')));

  function onFleet(command, [first, second] = [{}, {}], ...flags) {
    const hosts = { a: { ssh: nodes[0]().ssh, ...first }, b: { ssh: nodes[1]().ssh, ...second } };
    return withInventory(
      { hosts },
      async (file) => JSON.parse((await startProvision([command, file, '--json', ...flags])).stdout).hosts,
    );
  }
  const statuses = async (running) => (await running).map(({ status }) => status);

  test('the last run is undone where it changed something, and no other', async () => {
    await onFleet('apply', [ttl(70), ttl(70)]);
    await onFleet('apply', [ttl(70), ttl(80)]);
    const unreachable = { ssh: { ...nodes[1]().ssh, user: 'nobody' } };
    expect(await statuses(onFleet('rollback', [{}, unreachable]))).toEqual(['skipped', 'unreachable']);
    expect(await live()).toEqual(['70', '80']);
    expect(await statuses(onFleet('rollback'))).toEqual(['ok', 'changed']);
    expect(await live()).toEqual(['70', '70']);
    expect(await statuses(onFleet('rollback'))).toEqual(['changed', 'changed']);
    expect(await live()).toEqual(['64', '64']);
  });
});
