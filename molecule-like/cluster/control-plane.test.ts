// Three control-plane nodes. The tests build on each other.
import { beforeAll, expect, test } from 'vitest';
import { until } from '../lab/poll.ts';
import { expectEnd, ids, journals, sharedCluster } from './judge.ts';

const cluster = sharedCluster('1.34.3', ['cp2', 'cp3']);
const DEFAULTS = { timeouts: { verify: '4m' }, rollout: { batch: 3, maxFailures: 3 } };
/** It stops every pod of a node, and so its etcd member. */
const DISRUPTIVE = { ...DEFAULTS, cgroup: { driver: 'cgroupfs' } };

const isHealthy = (name) =>
  cluster().node(name).vm.succeeds(`curl --fail --max-time 5 http://127.0.0.1:2381/health | grep -q '"true"'`);
const runsEtcd = (name) => cluster().node(name).vm.succeeds('pgrep -x etcd');

/** The fewest members that ran at one time, while `running` did. */
async function fewestMembers(running) {
  let [done, fewest] = [false, 3];
  const finished = running.finally(() => {
    done = true;
  });
  await until(
    'the command',
    async () => {
      fewest = Math.min(fewest, (await Promise.all(cluster().names.map(runsEtcd))).filter(Boolean).length);
      return done;
    },
    900,
  );
  await finished;
  return fewest;
}

async function takeDown(name) {
  await cluster().sh(
    name,
    `echo 'KUBELET_EXTRA_ARGS=--pod-manifest-path=/etc/empty' >/etc/default/kubelet; systemctl restart kubelet`,
  );
  await until(`the etcd of ${name} to stop`, async () => !(await runsEtcd(name)));
}

beforeAll(() => until('three members', async () => (await Promise.all(cluster().names.map(isHealthy))).every(Boolean)));

test('with one member down, the others wait, although no group names them', async () => {
  await takeDown('cp3');
  const running = cluster().provision(['apply', '--disrupt', '--limit', 'cp1,cp2'], DISRUPTIVE);
  const { hosts } = await expectEnd(running, ['skipped', 'skipped'], 2);
  expect(hosts.cp1.findings.find(({ id }) => id === 'control-plane-unsure').message).toContain('cp3');
  expect(await journals(cluster())).toEqual({ cp1: '', cp2: '', cp3: '' });
});

const REPAIR = { cp3: { kubelet: { config: { staticPodPath: '/etc/kubernetes/manifests' } } } };

test('one rollout repairs it first, and then takes the others one by one, with a quorum throughout', async () => {
  const running = cluster().provision(['apply', '--disrupt'], DISRUPTIVE, REPAIR);
  expect(await fewestMembers(expectEnd(running, ['changed', 'changed', 'changed'], 0))).toBe(2);
  expect(await Promise.all(cluster().names.map(isHealthy))).toEqual([true, true, true]);
  expect(await cluster().kubectl('get', '--raw=/readyz')).toBe('ok');
});

test('a failure on the first stops the control plane, whatever maxFailures allows', async () => {
  const before = await journals(cluster());
  const files = { '/etc/kubernetes/pki/etcd/server.key': { content: 'lost\n' } };
  const running = cluster().provision(['apply'], { ...DISRUPTIVE, timeouts: { verify: '1m' }, files }, REPAIR);
  const { hosts } = await expectEnd(running, ['rolled-back', 'skipped', 'skipped'], 1);
  expect(ids(hosts.cp1)).toContain('etcd-member-down');
  expect(await journals(cluster())).toMatchObject({ cp2: before.cp2, cp3: before.cp3 });
  expect(await isHealthy('cp1')).toBe(true);
});

test('a member that is down can be rolled back, while the others cannot', async () => {
  const motd = { ...DISRUPTIVE, files: { '/etc/motd': { content: 'Managed node\n' } } };
  await expectEnd(cluster().provision(['apply'], motd, REPAIR), ['changed', 'changed', 'changed'], 0);
  await cluster().sh('cp2', 'mv /etc/kubernetes/manifests/etcd.yaml /root/');
  await until('the etcd of cp2 to stop', async () => !(await runsEtcd('cp2')));
  await expectEnd(cluster().provision(['rollback'], DEFAULTS), ['skipped', 'changed', 'skipped'], 2);
  expect(await cluster().sh('cp2', 'cat /etc/motd')).not.toBe('Managed node');
});
