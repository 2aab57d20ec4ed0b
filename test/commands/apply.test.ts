import { describe, expect, test } from 'vitest';
import { clusterAnswers } from '../support/cluster.ts';
import { runId } from '../support/journal.ts';
import { KUBELET_DROP_INS, kubeletYaml, UNIT_DROP_INS } from '../support/kubeadm.ts';
import { configurationOf, staged } from '../support/node.ts';
import { config } from '../support/plans.ts';
import { answering } from '../support/programs.ts';
import { connectionLost, onHost, verdictOf, withoutWaiting } from '../support/scripted/commands.ts';
import { answer, failure, ScriptedHost } from '../support/scripted/host.ts';

withoutWaiting();

const PODS = config({ maxPods: 60 });
const RUN = runId(1);
const RESTART = /restart_unit kubelet/;
const DROP_IN = `${KUBELET_DROP_INS}/zz-provision.conf`;

const liveMaxPods = ({ node }: ScriptedHost) => node.kubelet.process?.config.maxPods;

/** Once the run has restarted the kubelet, `change` befalls the host. */
function afterRestart(change: (host: ScriptedHost) => void, options = {}) {
  const host = new ScriptedHost('node1', options);
  return host.on(RESTART, (proceed) => {
    proceed();
    change(host);
  });
}

function stopKubelet(host: ScriptedHost) {
  host.node = staged(host.node, { files: [], actions: [{ kind: 'stop-unit', unit: 'kubelet.service' }] });
}

describe('a good change', () => {
  test('is journalled, written, made live, proven and committed, in that order', async () => {
    const host = new ScriptedHost();
    const result = await onHost('apply', host, { ...PODS, verify: { commands: ['test -d /srv'] } });
    expect(result).toMatchObject({ kind: 'apply', status: 'changed', run: RUN, settings: [{ live: 60, next: 60 }] });
    expect(host.writes).toEqual([
      'open',
      `write ${DROP_IN}`,
      `write ${UNIT_DROP_INS}/zz-provision.conf`,
      'write /var/lib/provision/state.json',
      'reload systemd',
      'restart kubelet.service',
      'check test -d /srv',
      'commit',
    ]);
    expect([liveMaxPods(host), host.statusOf(RUN)]).toEqual([60, 'committed']);
  });

  test('leaves nothing for apply, plan or check to do', async () => {
    const host = new ScriptedHost();
    await onHost('apply', host, PODS);
    const writes = [...host.writes];
    for (const command of ['apply', 'plan', 'check']) expect(verdictOf(await onHost(command, host, PODS))).toBe('ok');
    expect(host.writes).toEqual(writes);
  });

  test.for([/write_file/, RESTART, /commit_run/])(
    'survives a lost answer to %s, and does nothing twice',
    async (request) => {
      const host = new ScriptedHost().on(request, (proceed) => {
        proceed();
        throw connectionLost();
      });
      expect(verdictOf(await onHost('apply', host, PODS))).toBe('changed');
      expect(host.writes).toEqual([...new Set(host.writes)]);
      expect(host.statusOf(RUN)).toBe('committed');
    },
  );

  test('waits for a kubelet that is slow to answer', async () => {
    const host = afterRestart((one) => one.on(/healthz/, () => failure('refused'), 4));
    expect(verdictOf(await onHost('apply', host, PODS))).toBe('changed');
  });

  test('is never silent for so long that a short timeouts.confirm would undo it', async () => {
    const times = [];
    const host = new ScriptedHost().on(/./, () => void times.push(Date.now()), Infinity);
    await onHost('apply', host, { ...PODS, timeouts: { confirm: '3s' } });
    expect(Math.max(...times.slice(1).map((time, at) => time - times[at]))).toBe(1000);
  });

  test('commits only after its soak', async () => {
    const start = Date.now();
    expect(verdictOf(await onHost('apply', new ScriptedHost(), { ...PODS, rollout: { soak: '1m' } }))).toBe('changed');
    expect(Date.now() - start).toBeGreaterThan(60_000);
  });
});

describe('nothing is written', () => {
  test.for([
    { name: 'by plan', command: 'plan', declared: PODS, gives: 'changed' },
    { name: 'by check', command: 'check', declared: PODS, gives: 'drifted' },
    {
      name: 'without leave to disrupt pods',
      declared: { cgroup: { driver: 'cgroupfs' } },
      gives: 'blocked needs-disrupt',
    },
    {
      name: 'on a full disk',
      request: /^prepare_run/,
      reply: failure('No space left'),
      gives: 'refused run-not-opened',
    },
    {
      name: 'where another run has come first',
      request: /^open_run/,
      reply: answer('run 7', 75),
      gives: 'refused node-busy',
    },
    {
      name: "where the kubelet's dry run fails",
      request: /^dry_run/,
      reply: answer('E1 failed to validate kubelet configuration'),
      gives: 'refused kubelet-rejects-config',
    },
  ])('$name', async ({ command = 'apply', declared = PODS, request, reply, gives }) => {
    const host = new ScriptedHost();
    if (request) host.on(request, () => reply);
    expect(verdictOf(await onHost(command, host, declared))).toBe(gives);
    expect(host.writes).toEqual([]);
  });
});

describe('a run is undone', () => {
  const answeringWith = (cluster) => (host: ScriptedHost) => {
    const { questions } = host.node;
    host.node = { ...host.node, questions: answering(clusterAnswers(cluster)) };
    host.on(/^undo_run/, () => {
      host.node = { ...host.node, questions };
    });
  };
  const lockOut = (host: ScriptedHost) => {
    host.loginWorks = false;
    host.on(/^undo_run/, () => {
      host.loginWorks = true;
    });
  };
  const web = { programs: clusterAnswers({ pods: [{ name: 'web' }] }) };
  const evicted = { pods: [{ name: 'web', sandbox: false, status: { phase: 'Failed', reason: 'Evicted' } }] };

  test.for([
    {
      name: 'a write fails',
      host: () => new ScriptedHost().on(/write_file .*state\.json/, () => failure('No space left')),
      cause: 'change-failed',
    },
    {
      name: 'the restart does nothing',
      host: () => new ScriptedHost().on(RESTART, () => answer()),
      cause: 'setting-not-live',
    },
    { name: 'the kubelet exits', host: () => afterRestart(stopKubelet), cause: 'kubelet-unhealthy' },
    {
      name: 'the Node goes NotReady',
      host: () => afterRestart(answeringWith({ conditions: { Ready: 'False' } })),
      cause: 'node-not-ready',
    },
    {
      name: 'the Node comes under pressure',
      host: () => afterRestart(answeringWith({ conditions: { DiskPressure: 'True' } })),
      cause: 'node-under-pressure',
    },
    { name: 'a pod is evicted', host: () => afterRestart(answeringWith(evicted), web), cause: 'pods-harmed' },
    { name: 'no new login works', host: () => afterRestart(lockOut), cause: 'login-broken' },
    {
      name: 'a verify command fails',
      host: () => new ScriptedHost().on(/run_check/, () => failure('exit status 1')),
      cause: 'verify-command-failed',
    },
  ])('where $name', async ({ host: make, cause }) => {
    const host = make();
    const before = configurationOf(host.node);
    const result = await onHost('apply', host, { ...PODS, verify: { commands: ['true'] } });
    expect(verdictOf(result)).toBe(`rolled-back ${cause}`);
    expect(host.writes).not.toContain('commit');
    expect([host.statusOf(RUN), liveMaxPods(host), configurationOf(host.node)]).toEqual(['undone', 110, before]);
  });

  test("where a restart fails, with the daemon's own words", async () => {
    const host = new ScriptedHost('node1', { programs: { '^journalctl': 'Error: no such flag' } });
    host.on(RESTART, () => {
      stopKubelet(host);
      return failure('Job failed');
    });
    const { findings } = await onHost('apply', host, PODS);
    expect(findings).toMatchObject([{ id: 'change-failed' }, { id: 'kubelet-unhealthy', said: 'Error: no such flag' }]);
  });

  test('on Ctrl-C', async () => {
    const interrupt = new AbortController();
    const host = afterRestart(() => interrupt.abort());
    expect(verdictOf(await onHost('apply', host, PODS, { signal: interrupt.signal }))).toBe('rolled-back interrupted');
    expect(liveMaxPods(host)).toBe(110);
  });

  test("by the node's watchdog, whose reason is reported", async () => {
    const host = afterRestart((one) => one.undo(RUN, 'The node heard nothing.'));
    expect(await onHost('apply', host, PODS)).toMatchObject({
      status: 'rolled-back',
      findings: [{ id: 'undone-by-node', message: 'The node heard nothing.' }],
    });
  });
});

describe('an undo is not taken on trust', () => {
  test.for([
    { name: 'the kubelet stays down', damage: stopKubelet, finding: 'kubelet-unhealthy' },
    {
      name: 'a file is not as it was',
      damage: (host) => host.put({ [DROP_IN]: kubeletYaml() }),
      finding: 'file-not-restored',
    },
  ])('$name', async ({ damage, finding }) => {
    const host = new ScriptedHost().on(/run_check/, () => failure('exit status 1'));
    host.on(/^undo_run/, (proceed) => {
      proceed();
      damage(host);
    });
    const result = await onHost('apply', host, { ...PODS, verify: { commands: ['false'] } });
    expect(verdictOf(result)).toBe(`failed verify-command-failed undo-failed ${finding}`);
    expect(host.statusOf(RUN)).toBe('undo-failed');
  });
});

describe('a run whose controller was cut off', () => {
  async function cutOff() {
    const host = afterRestart((one) => one.on(/./, () => Promise.reject(connectionLost()), Infinity));
    expect(verdictOf(await onHost('apply', host, PODS))).toBe('failed connection-lost undo-failed');
    const reachable = new ScriptedHost();
    reachable.node = host.node;
    return reachable;
  }

  test.for([
    ['apply', 'refused node-busy'],
    ['plan', 'refused node-busy'],
    ['check', 'skipped node-busy'],
  ])('gets no pass from %s while its watchdog runs', async ([command, gives]) => {
    expect(verdictOf(await onHost(command, await cutOff(), PODS))).toBe(gives);
  });

  test('is undone first by the next apply, once nothing watches over it', async () => {
    const host = await cutOff();
    host.stopWatchdog(RUN);
    expect(verdictOf(await onHost('apply', host, config({ maxPods: 70 })))).toBe('changed');
    expect([host.writes[0], host.writes[1], liveMaxPods(host)]).toEqual([`undo ${RUN}`, 'open', 70]);
  });
});
