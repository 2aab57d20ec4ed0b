// `ok` means that a unit runs, and runs with its file.
import { describe, expect, test } from 'vitest';
import { ids, onOwnNode, service } from '../lab/own-node.ts';
import { expectStatus } from '../lab/scenario.ts';

const app = (content) => ({ files: { '/etc/app.conf': { content, restart: ['app'] } } });

describe.concurrent('a unit', () => {
  test(
    'is one under all its names',
    onOwnNode(async (node, sh) => {
      await sh("echo 'MaxAuthTries 5' >/etc/ssh/sshd_config.d/x.conf");
      const declared = (...restart) => ({
        files: { '/etc/ssh/sshd_config.d/x.conf': { content: 'MaxAuthTries 5\n', restart } },
      });
      await expectStatus(node.provision('check', declared('sshd')), 'drifted', 2);
      await expectStatus(node.provision('apply', declared('sshd', 'ssh')), 'changed', 0);
      expect(await sh("journalctl -u ssh | grep -c 'Stopping'")).toBe('1');
      await expectStatus(node.provision('check', declared('sshd')), 'ok', 0);
    }),
  );

  test(
    'that crashes in a loop is not ok, and another restart does not make it so',
    onOwnNode(async (node, sh) => {
      const start = 'ExecStart=/bin/sh -c "grep -q bad /etc/app.conf && sleep 15 && exit 1; exec sleep 1d"';
      await sh(`${service('app', 'Restart=always', start)}; printf good >/etc/app.conf; systemctl start app`);
      await expectStatus(node.provision('apply', app('good')), 'changed', 0);
      await sh('printf bad >/etc/app.conf; systemctl restart app');
      await node.vm.waitFor('[ "$(systemctl show --value -p NRestarts app)" -ge 2 ]');
      await expectStatus(node.provision('check', app('bad')), 'drifted', 2);
      expect(ids(await expectStatus(node.provision('doctor', {}), 'drifted', 2))).toEqual(['unit-crash-looping']);
      await expectStatus(node.provision('apply', app('bad')), 'rolled-back', 1);
      await expectStatus(node.provision('apply', app('good')), 'changed', 0);
    }),
  );

  test(
    'that is the kubelet has no loop in the exits from before its join, and has one in two crashes after it',
    onOwnNode(async (node, sh) => {
      const restarted = (times) => `[ "$(systemctl show --value -p NRestarts kubelet)" -ge ${times} ]`;
      // A change so shortly before a crash is rightly named as a suspect.
      const errors = async () =>
        (await node.provision('doctor', {})).findings
          .filter(({ id, severity }) => severity === 'error' && id !== 'failure-follows-change')
          .map(({ id }) => id);
      await sh('mv /var/lib/kubelet/config.yaml /root/; systemctl restart kubelet');
      await node.vm.waitFor(restarted(2));
      await sh('mv /root/config.yaml /var/lib/kubelet/');
      await node.vm.waitFor('lab healthy');
      expect(await errors()).toEqual([]);
      for (const expected of [[], ['unit-crash-looping']]) {
        await sh('sleep 5; systemctl kill --signal=KILL kubelet; sleep 1');
        await node.vm.waitFor('lab healthy');
        expect(await errors()).toEqual(expected);
      }
    }),
  );

  test(
    'that is the kubelet is not healthy because another kubelet is',
    onOwnNode(async (node, sh) => {
      await sh(`
        echo KUBELET_EXTRA_ARGS=--lock-file=/run/kubelet.lock >/etc/default/kubelet
        systemctl restart kubelet`);
      await node.vm.waitFor('lab healthy');
      await sh(`
        command=$(xargs -0 <"/proc/$(systemctl show --value -p MainPID kubelet)/cmdline")
        systemctl stop kubelet; systemd-run --unit=stray $command`);
      await node.vm.waitFor('lab healthy && grep -q device-plugins/kubelet.sock /proc/net/unix');
      await sh('systemctl start kubelet');
      await node.logs('kubelet', 'Acquiring file lock');
      const report = await node.provision('check', { kubelet: { config: { maxPods: 110 } } });
      expect([ids(report), report.status], report.output).toEqual([['kubelet-unhealthy'], 'unchecked']);
    }),
  );

  test(
    'that dies during the verify commands undoes the run, even if it is back by then',
    onOwnNode(async (node, sh) => {
      await sh(`${service('app', 'Restart=always', 'ExecStart=/bin/sleep 1d')}; systemctl start app`);
      const crash = { ...app('new'), verify: { commands: ['systemctl kill --signal=SEGV app; sleep 2'] } };
      expect(ids(await expectStatus(node.provision('apply', crash), 'rolled-back', 1))).toEqual(['daemon-exited']);
      const kubelet = { unit: { Service: { Restart: 'no' } } };
      await expectStatus(
        node.provision('apply', { kubelet, verify: { commands: ['pkill -x kubelet'] } }),
        'rolled-back',
        1,
      );
      await sh('lab healthy; ! test -e /etc/app.conf');
    }),
  );

  const slow = (seconds, ...limits) =>
    service(
      'app',
      `ExecStartPre=/bin/sh -c "! grep -q slow /etc/app.conf || sleep ${seconds}"`,
      'ExecStart=/bin/sleep 1d',
      ...limits,
    );

  test(
    'gets the time that it allows itself',
    onOwnNode(async (node, sh) => {
      await sh(slow(160, 'TimeoutStartSec=10min'));
      await expectStatus(node.provision('apply', { ...app('slow'), timeouts: { verify: '20s' } }), 'changed', 0);
      await sh('systemctl is-active app');
    }),
  );

  test(
    'with no limit of its own gets timeouts.verify, and the message says so',
    onOwnNode(async (node, sh) => {
      await sh(slow(600, 'TimeoutStartSec=infinity', 'TimeoutStopSec=2'));
      const running = node.provision('apply', { ...app('slow'), timeouts: { verify: '8s' } });
      expect((await expectStatus(running, 'rolled-back', 1)).findings[0].message).toContain(
        '10 s. Raise timeouts.verify',
      );
    }),
  );
});
