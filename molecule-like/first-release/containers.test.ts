// What the first release has stored opens whole, and what it has installed keeps working.
import { describe, expect, test } from 'vitest';
import { buildExecutable, EXECUTABLE } from '../lab/executable.ts';
import { LabNode } from '../lab/node.ts';
import { containerNode, expectStatus } from '../lab/scenario.ts';
import { applyWithFirst, firstExecutable, hasHistory, SECOND_RUN, SITE, unpack } from './release.ts';

const stateOf = async (node) => ({
  files: await node.files(),
  ttl: await node.vm.sh('sysctl -n net.ipv4.ip_default_ttl'),
  maxPods: (await node.configz()).maxPods,
  delay: await node.logindDelaySeconds(),
});

/** A node that runs with a fixture's files. It has to end as it was before that fixture's runs. */
async function onFixture(name, use) {
  const node = await LabNode.inContainer();
  try {
    await node.vm.sh(SITE);
    const before = await stateOf(node);
    await unpack(node, name);
    await node.vm.sh(`
      sysctl --load /etc/sysctl.d/zz-provision.conf
      systemctl kill --signal=HUP systemd-logind; systemctl daemon-reload; systemctl restart kubelet`);
    await node.vm.waitFor('lab healthy && lab holds-lock');
    expect(await stateOf(node)).toMatchObject({ ttl: '99', maxPods: 42, delay: 600 });
    await use(node);
    expect(await stateOf(node)).toEqual(before);
  } finally {
    await node.destroy();
  }
}

describe.concurrent('the journal and the saved spec', () => {
  test('committed runs are listed, checked and rolled back one by one', () =>
    onFixture('committed', async (node) => {
      const { runs } = await expectStatus(node.provision('history', {}), 'ok', 0);
      expect(runs.map(({ status }) => status)).toEqual(['committed', 'committed']);
      await expectStatus(node.provision('apply', SECOND_RUN), 'ok', 0);
      await expectStatus(node.provision('rollback', {}), 'changed', 0);
      expect(await node.vm.sh('cat /etc/site.conf')).toBe('first');
      await expectStatus(node.provision('rollback', {}), 'changed', 0);
    }));

  test('the saved spec is checked on the node, and withdrawn', () =>
    onFixture('committed', async (node) => {
      await buildExecutable();
      await node.vm.copyIn(EXECUTABLE, '/root/provision');
      const [{ status, settings }] = JSON.parse(await node.vm.sh('/root/provision check --local --json')).hosts;
      expect([status, settings.length]).toEqual(['ok', 8]);
      await expectStatus(node.provision('apply', {}), 'changed', 0);
    }));

  test('a run that was left open is reported, and undone', () =>
    onFixture('open', async (node) => {
      const { findings } = await node.provision('check', SECOND_RUN);
      expect(findings.map(({ id }) => id)).toContain('run-unfinished');
      await expectStatus(node.provision('rollback', {}), 'changed', 0);
    }));
});

describe.runIf(hasHistory)("the first release's drift timer", () => {
  const node = containerNode();
  const metricsFile = '/var/lib/metrics/provision.prom';
  const reports = (line) =>
    node().vm.waitFor(`systemctl start provision-drift-check.service || true; grep -qxF '${line}' ${metricsFile}`, 30);

  test("goes on checking a node that today's code has changed", async () => {
    const timer = { executable: { upload: await firstExecutable() }, driftCheck: { every: '1h', metricsFile } };
    expect(await applyWithFirst(node(), timer)).toBe('changed');
    const files = { '/etc/ssh/sshd_config.d/site.conf': { content: 'MaxAuthTries 5\n', restart: ['ssh'] } };
    await expectStatus(node().provision('apply', { ...SECOND_RUN, files, ...timer }), 'changed', 0);
    await node().vm.sh(`rm -f ${metricsFile}`);
    await reports('provision_drifted_settings{host="node1"} 0');
    await reports('provision_unchecked_settings{host="node1"} 0');
    await node().vm.sh('sysctl net.ipv4.ip_default_ttl=64');
    await reports('provision_setting_drifted{host="node1",key="kernel.sysctl.net.ipv4.ip_default_ttl"} 1');
  });
});
