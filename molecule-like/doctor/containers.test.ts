import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectDiagnosis, textAt } from '../lab/diagnosis.ts';
import { startProvision } from '../lab/provision.ts';
import { containerNode, expectStatus, expectUntouched } from '../lab/scenario.ts';

const FAULTS = readFileSync(new URL('faults.sh', import.meta.url), 'utf8');
const HEALTHY = 'lab healthy && lab holds-lock';

describe('doctor on a node whose daemons hang', () => {
  const node = containerNode();
  const doctor = (declared = {}) => node().provision('doctor', declared);

  async function whileFrozen(unit, action) {
    await node().vm.sh(`systemctl kill --kill-who=main --signal=STOP ${unit}`);
    try {
      await action();
    } finally {
      await node().vm.sh(`systemctl kill --kill-who=main --signal=CONT ${unit}`);
    }
  }

  test('--host needs no inventory, says one line of a healthy node, and writes nothing', async () => {
    const { folder, port } = node().vm;
    mkdirSync(join(folder, '.ssh'));
    copyFileSync(join(folder, 'key'), join(folder, '.ssh/id_ed25519'));
    copyFileSync(join(folder, 'known_hosts'), join(folder, '.ssh/known_hosts'));
    const run = () => startProvision(['doctor', '--host', `ops@127.0.0.1:${port}`], { env: { HOME: folder } });
    const { stdall, exitCode } = await expectUntouched(node(), run);
    expect([stdall, exitCode]).toEqual(['1 host: 1 with no error\n', 0]);
  });

  test('the kubelet', () =>
    whileFrozen('kubelet', async () =>
      expectDiagnosis(node(), await doctor(), { cause: 'kubelet-unhealthy', exit: 2 }),
    ));

  test('containerd', () =>
    whileFrozen('containerd', async () => {
      const { findings } = await expectStatus(doctor(), 'drifted', 2);
      expect(findings[0]).toMatchObject({ id: 'cri-not-answering', message: expect.stringContaining('hangs') });
    }));

  test('D-Bus', { timeout: 600_000 }, () =>
    whileFrozen('dbus', async () => {
      const { findings } = await expectStatus(doctor(), 'drifted', 2);
      expect(findings[0]).toMatchObject({
        id: 'logind-not-answering',
        message: expect.stringContaining('D-Bus hangs'),
      });
    }),
  );
});

describe('doctor on a node that will break at its next restart', () => {
  const node = containerNode();

  test("the node's own kubelet finds what no table knows, and nothing is written", async () => {
    await node().vm.sh("printf 'featureGates:\\n  NodeSwapp: true\\n' >>/var/lib/kubelet/config.yaml");
    const { findings, output } = await expectUntouched(node(), () =>
      expectStatus(node().provision('doctor', {}), 'drifted', 2),
    );
    expect(
      findings.map(({ id }) => id),
      output,
    ).toEqual(['kubelet-rejects-config', 'daemon-older-than-files']);
    expect(await textAt(node(), findings[0].source)).toMatch(/config\.yaml: NodeSwapp/);
  });

  test('a waiver silences it, and shows its reason', async () => {
    const waive = { 'kubelet-rejects-config': 'the node is about to be replaced' };
    const { findings } = await expectStatus(node().provision('doctor', { waive }), 'ok', 0);
    expect(findings.at(-1)).toMatchObject({ id: 'kubelet-rejects-config', waived: waive['kubelet-rejects-config'] });
  });

  test('it does break', async () => {
    await node().vm.sh('systemctl restart kubelet');
    await node().logs('kubelet', 'unrecognized feature gate: NodeSwapp');
  });

  test('a masked daemon is a diagnosis too', async () => {
    await node().vm.sh('systemctl mask --quiet --now kubelet');
    await expectDiagnosis(node(), await node().provision('doctor', {}), { cause: 'daemon-masked', exit: 2 });
  });
});

describe('explain agrees with the node', () => {
  const node = containerNode();
  const explain = async (key, declared = {}) =>
    (await expectUntouched(node(), () => expectStatus(node().provision('explain', declared, key), 'ok', 0)))
      .explanations;
  const winnerOf = ({ sources }) => textAt(node(), sources.find(({ wins }) => wins).source);

  test('on a kubelet field, and the files that are ignored', async () => {
    await node().vm.sh(`${FAULTS}\nenvironment_file_wins; wrong_suffix; configure_kubelet 'maxPods: 70'`);
    await node().vm.waitFor(HEALTHY);
    const [maxPods] = await explain('kubelet.config.maxPods', { kubelet: { config: { maxPods: 60 } } });
    const { maxPods: real } = await node().configz();
    expect(maxPods).toMatchObject({ wanted: 60, live: real, next: real });
    expect(await winnerOf(maxPods)).toMatch(/config\.yaml: maxPods: 70/);
    expect(await Promise.all(maxPods.ignored.map(({ source }) => textAt(node(), source)))).toEqual([
      expect.stringMatching(/50-pods\.yaml: maxPods: 42/),
      expect.stringMatching(/99-site\.conf: .*--max-pods=42/),
    ]);
  });

  test("on logind's delay", async () => {
    const [delay] = await explain('logind.InhibitDelayMaxSec');
    expect([delay.live, await node().logindDelaySeconds()]).toEqual(['5m', 300]);
    expect(await winnerOf(delay)).toMatch(/zz-site\.conf: InhibitDelayMaxSec=5min/);
  });

  test('on a sysctl', async () => {
    await node().vm.sh(`
      echo 'net.ipv4.ip_default_tt? = 90' >/etc/sysctl.d/9-late.conf
      echo 'net/ipv4/ip_default_ttl = 80' >/etc/sysctl.d/10-early.conf
      /usr/lib/systemd/systemd-sysctl --prefix /net/ipv4/ip_default_ttl`);
    const [ttl] = await explain('kernel.sysctl.net.ipv4.ip_default_ttl');
    const real = await node().vm.sh('sysctl -n net.ipv4.ip_default_ttl');
    expect([ttl.live, ttl.next, ttl.sources.length]).toEqual([real, real, 2]);
    expect(await winnerOf(ttl)).toContain(`= ${real}`);
  });

  test('on both sides of the cgroup driver', async () => {
    await node().vm.sh(`${FAULTS}\nimport_replaces_table`);
    expect(await node().runcUsesSystemd()).toBe(false);
    const [runtime, kubelet] = await explain('cgroup.driver');
    expect([runtime, kubelet]).toMatchObject([{ live: 'cgroupfs', next: 'cgroupfs' }, { live: 'systemd' }]);
    expect(await textAt(node(), runtime.ignored[0].source)).toMatch(/config\.toml: SystemdCgroup = true/);
  });
});
