// Whether a unit runs with its file, on a node whose clock steps. The tests build on each other.
import { describe, expect, test } from 'vitest';
import { expectStatus, labNode } from '../lab/scenario.ts';

const declared = (maxPods, content) => ({
  kubelet: { config: { maxPods } },
  files: { '/etc/app.conf': { content: `${content}\n`, restart: ['app'] } },
});

describe('a clock that steps', () => {
  const node = labNode('healthy');
  const live = async () => [(await node().configz()).maxPods, await node().vm.sh('cat /run/app.live')];
  const doubted = ({ settings }) => settings.filter(({ status }) => status !== 'ok').map(({ key }) => key);
  const BOTH = ['files./etc/app.conf.restart.app.service', 'kubelet.config.maxPods'];

  test('edits after it has gone back do not pass for older than the units', async () => {
    await node().vm.sh(`
      printf '[Service]\\nExecStart=/bin/sh -c "cp /etc/app.conf /run/app.live; exec sleep 1d"\\n' >/etc/systemd/system/app.service
      # Ahead first, so that the lab's certificate stays valid.
      date -s '+1 day'; echo old >/etc/app.conf; systemctl daemon-reload; systemctl restart app kubelet`);
    await node().vm.waitFor('lab healthy && lab holds-lock');
    await node().vm.sh(`
      date -s '-1 hour'
      echo 'maxPods: 50' >>/var/lib/kubelet/config.yaml; echo new >/etc/app.conf`);
    expect(await live()).toEqual([110, 'old']);
    expect(doubted(await expectStatus(node().provision('check', declared(50, 'new')), 'unchecked', 1)).sort()).toEqual(
      BOTH,
    );
  });

  test('files that are stamped in the future do not keep a restart from being verified', async () => {
    await node().vm.sh("date -s '+3 hours'; touch /etc/app.conf /var/lib/kubelet/config.yaml; date -s '-3 hours'");
    await expectStatus(node().provision('apply', declared(50, 'new')), 'changed', 0);
    expect(await live()).toEqual([50, 'new']);
    await expectStatus(node().provision('apply', declared(50, 'new')), 'ok', 0);
  });

  test('once a run has seen the units start, even a clock that goes back and forth hides no edit', async () => {
    await node().vm.sh(`
      date -s '-1 hour'
      sed -i s/50/60/ /etc/kubernetes/kubelet.conf.d/zz-provision.conf; echo newer >/etc/app.conf
      date -s '+1 hour'; date -s '+5 seconds'`);
    expect(await live()).toEqual([50, 'new']);
    expect(doubted(await expectStatus(node().provision('check', declared(60, 'newer')), 'drifted', 2)).sort()).toEqual(
      BOTH,
    );
  });

  test('a kubelet is healthy although the clock went back while it started, as it can at a boot', async () => {
    await node().vm.sh("systemctl restart kubelet; date -s '-1 hour'");
    await node().vm.waitFor(
      'lab healthy && lab holds-lock && journalctl _SYSTEMD_INVOCATION_ID=$(systemctl show --value -p InvocationID kubelet) | grep -q "main sync loop"',
    );
    await node().vm.sh(
      'test "$(stat -c %Z /var/lib/kubelet/device-plugins/kubelet.sock)" -lt "$(stat -c %Z /run/systemd/units/invocation:kubelet.service)"',
    );
    const { findings, output } = await node().provision('check', declared(60, 'newer'));
    expect(
      findings.map(({ id }) => id),
      output,
    ).not.toContain('kubelet-unhealthy');
  });
});
