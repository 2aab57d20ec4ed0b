import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { expectDiagnosis, textAt, withoutSlowness } from '../lab/diagnosis.ts';
import { LabNode } from '../lab/node.ts';
import { expectStatus } from '../lab/scenario.ts';

const FAULTS = readFileSync(new URL('faults.sh', import.meta.url), 'utf8');

const logged = (unit, text) => `journalctl -b -u ${unit} | grep -qF '${text}'`;
const podFailedTwice = (text) =>
  `[ "$(journalctl -b -u kubelet | grep -F 'Error syncing pod' | grep -cF '${text}')" -ge 2 ]`;
const HEALTHY = 'lab healthy && lab holds-lock';
const ON_CGROUPFS = `${HEALTHY} && lab cri-status | grep -a RuntimeReady && ! lab cri-status | grep -aq 'SystemdCgroup":true'`;
const [NO_KUBELET, NO_CRI] = [['kubelet-unhealthy'], ['cri-not-answering', 'kubelet-unhealthy']];

// `shows` is the node's own proof of the fault.
// biome-ignore format: a table reads best with one row a case
const CASES = {
  vendor_delay_wins: { shows: logged('kubelet', 'Failed to start node shutdown manager'),
    cause: 'logind-delay-shadowed', at: /unattended-upgrades.*: InhibitDelayMaxSec=30/, exit: 2 },
  old_kubelet: { shows: logged('kubelet', 'Failed to start ContainerManager'),
    cause: 'kubelet-rejects-cgroups', at: /bin\/kubelet/, symptoms: NO_KUBELET, exit: 2 },
  period_below_floor: { shows: `${HEALTHY} && ${podFailedTwice('cpu.max: invalid argument')}`,
    cause: 'pods-cannot-start', at: /config\.yaml: cpuCFSQuotaPeriod/, symptoms: ['daemon-keeps-failing'], exit: 2 },
  period_without_gate: { shows: logged('kubelet', 'requires feature gate'),
    cause: 'kubelet-cannot-start', at: /config\.yaml: cpuCFSQuotaPeriod/, symptoms: NO_KUBELET, exit: 2 },
  policy_changed: { shows: logged('kubelet', 'could not restore state from checkpoint'),
    cause: 'kubelet-checkpoint-stale', at: /config\.yaml: cpuManagerPolicy/, symptoms: NO_KUBELET, exit: 2 },
  one_threshold: { shows: HEALTHY,
    cause: 'eviction-defaults-dropped', at: /config\.yaml: evictionHard/, exit: 0 },
  flag_wins: { shows: HEALTHY,
    cause: 'flag-beats-config', at: /kubeadm-flags\.env: .*--eviction-hard/, symptoms: ['eviction-defaults-dropped'], exit: 0 },
  wrong_suffix: { shows: HEALTHY,
    cause: 'kubelet-drop-in-ignored', at: /50-pods\.yaml/, exit: 0 },
  environment_file_wins: { shows: HEALTHY,
    cause: 'kubelet-flags-lost', at: /default\/kubelet: KUBELET_EXTRA_ARGS=/, exit: 0 },
  containerd_flag: { shows: logged('containerd', 'flag provided but not defined'),
    cause: 'containerd-cannot-start', at: /50-options\.conf: ExecStart=\/usr/, symptoms: NO_CRI, exit: 2 },
  cri_disabled: { shows: logged('kubelet', 'unknown service'),
    cause: 'cri-cannot-start', at: /config\.toml: disabled_plugins/, symptoms: NO_CRI, exit: 2 },
  import_replaces_table: { shows: ON_CGROUPFS,
    cause: 'containerd-table-replaced', at: /mirror\.toml: \[plugins/, symptoms: ['cgroup-driver-mismatch'], exit: 2 },
  no_version_line: { shows: ON_CGROUPFS,
    cause: 'containerd-table-ignored', at: /config\.toml: \s*\[plugins/, symptoms: ['cgroup-driver-mismatch'], exit: 2 },
  bridge_without_module: { shows: 'test ! -e /proc/sys/net/bridge',
    cause: 'sysctl-key-missing', at: /90-k8s\.conf: net\.bridge/, exit: 0 },
  swap_at_boot: { shows: HEALTHY,
    cause: 'swap-comes-back', at: /systemd\/system\/.*\.swap/, exit: 2 },
  swap_now: { shows: logged('kubelet', 'swap on is not supported'),
    cause: 'swap-is-on', at: /systemd\/system\/.*\.swap/, symptoms: NO_KUBELET, exit: 2 },
  slice_waits: { shows: logged('kubelet', 'Timeout waiting for systemd to create kubepods-burstable-pod'),
    cause: 'systemd-job-stuck', at: /50-wait\.conf: After=stuck/, symptoms: ['pod-slice-timeout', 'static-pod-not-running'], exit: 2 },
};

let node: LabNode;
beforeAll(async () => {
  node = await LabNode.create('healthy');
});
afterAll(() => node?.destroy());
beforeEach(() => node.vm.rewind('healthy'));

const doctor = (...flags) => node.provision('doctor', {}, ...flags);
const explained = async (key) => (await expectStatus(node.provision('explain', {}, key), 'ok', 0)).explanations;
const winnerOf = ({ sources }) => textAt(node, sources.find(({ wins }) => wins).source);

async function breakWith(fault, shows) {
  await node.vm.sh(`${FAULTS}\n${fault}`);
  await node.vm.waitFor(shows);
}

describe('doctor is quiet on a healthy node', () => {
  const expectQuiet = async (status = 'ok') => {
    const { findings, output } = await expectStatus(doctor(), status, 0);
    expect(withoutSlowness(findings), output).toEqual([]);
  };

  test('with kubelet 1.34 and 1.25, on cgroup v2', async () => {
    await expectQuiet();
    await node.vm.rewind('healthy-1.25');
    await expectQuiet();
  });

  test('with kubelet 1.34 and 1.25, on cgroup v1', async () => {
    await node.vm.sh(`
      echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX systemd.unified_cgroup_hierarchy=0"' >/etc/default/grub.d/v1.cfg
      update-grub`);
    await expectDiagnosis(node, await doctor(), { cause: 'reboot-pending', at: /v1\.cfg: GRUB/, exit: 0 });
    await node.rebootToHealth();
    expect(await node.cgroupVersion()).toBe(1);
    await expectQuiet();
    const { findings } = await expectStatus(doctor('--kubernetes', '1.35'), 'drifted', 2);
    expect(findings[0]).toMatchObject({ id: 'upgrade-config-rejected', inventory: { cgroup: { version: 2 } } });
    await node.vm.sh('lab switch-kubelet 1.25.3');
    await node.vm.waitFor(`${HEALTHY} && lab pod-running`);
    await expectQuiet();
  });

  test('before the join', async () => {
    await node.vm.sh('rm /etc/kubernetes/manifests/*');
    await node.vm.waitFor('! ctr --namespace k8s.io tasks list | grep -q RUNNING');
    await node.vm.sh('rm /var/lib/kubelet/config.yaml; systemctl restart kubelet');
    await node.logs('kubelet', 'config.yaml: no such file');
    await expectQuiet('awaiting-join');
  });
});

describe('doctor names the cause and its file', () => {
  test.for(Object.entries(CASES))('%s', async ([fault, { shows, ...diagnosis }]) => {
    await breakWith(fault, shows);
    await expectDiagnosis(node, await doctor(), diagnosis);
  });

  test('grub_discards', async () => {
    await breakWith('grub_discards', '! grep -q unified_cgroup_hierarchy /boot/grub/grub.cfg');
    const { findings, output } = await expectStatus(doctor(), 'ok', 0);
    const lost = findings.find(({ message }) => message.includes('unified_cgroup_hierarchy=0'));
    expect(lost, output).toMatchObject({ id: 'cmdline-discarded', inventory: { cgroup: { version: 1 } } });
    expect(await textAt(node, lost.source)).toMatch(/provider\.cfg: GRUB_CMDLINE_LINUX_DEFAULT=/);

    const [parameter] = await explained('kernel.cmdline.systemd.unified_cgroup_hierarchy');
    expect(parameter.sources.map(({ value }) => value)).toEqual(['systemd.unified_cgroup_hierarchy=0', null, null]);
    expect(await winnerOf(parameter)).toMatch(/grub\.d\/.*: GRUB_CMDLINE_LINUX_DEFAULT=/);
  });
});
