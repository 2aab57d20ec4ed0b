import { expect, test } from 'vitest';
import { API_SERVER_DOWN, clusterAnswers, MANIFESTS, manifest } from '../support/cluster.ts';
import { KUBELET_CONFIG, kubeletYaml } from '../support/kubeadm.ts';
import { config } from '../support/plans.ts';
import { answering } from '../support/programs.ts';
import { onHost, verdictOf, withoutWaiting } from '../support/scripted/commands.ts';
import { answer, failure, ScriptedHost } from '../support/scripted/host.ts';

withoutWaiting();

const SPEC = { ...config({ maxPods: 60 }), timeouts: { verify: '1m' }, verify: { canaryPod: false } };
const DISRUPT = { disrupt: true };
const RESTART = /restart_unit kubelet/;
const RESTART_AFTER_UNDO = /^restart_after_undo kubelet/;
const PODS = ['etcd', 'proxy'].map((name) => ({ name: `${name}-node1`, static: true }));

function show(host: ScriptedHost, pods, room: number, more = {}) {
  const programs = clusterAnswers({ pods, allocatable: { pods: `${room}` } });
  host.node = { ...host.node, questions: answering({ ...programs, ...more }) };
}

function hostWithRoomFor(room: number) {
  const files = {
    [`${MANIFESTS}/etcd.yaml`]: manifest('etcd', 'store'),
    [`${MANIFESTS}/proxy.yaml`]: manifest('proxy', 'proxy'),
    [KUBELET_CONFIG]: kubeletYaml(`staticPodPath: ${MANIFESTS}`),
  };
  const host = new ScriptedHost('node1', { files });
  show(host, PODS, room);
  return host;
}

const count = ({ requests }: ScriptedHost, pattern: RegExp) => requests.filter((one) => pattern.test(one)).length;

function cureAt(host: ScriptedHost, pattern: RegExp) {
  host.on(pattern, () => {
    show(host, PODS, 110);
    return answer();
  });
}

test.for([
  ['runs them all', PODS, {}, 0],
  ['turns a static pod away', PODS.slice(1), {}, 1],
  ['turns the API server away', PODS.slice(1), API_SERVER_DOWN, 1],
])('the kubelet that an undo starts %s', async ([, pods, more, restarts]) => {
  const host = hostWithRoomFor(110);
  host.on(/run_check/, () => failure('exit status 1'));
  host.on(/^undo_run/, () => show(host, pods, 110, more));
  cureAt(host, RESTART_AFTER_UNDO);
  const result = await onHost('apply', host, { ...SPEC, verify: { ...SPEC.verify, commands: ['false'] } });
  expect([verdictOf(result), count(host, RESTART_AFTER_UNDO)]).toEqual(['rolled-back verify-command-failed', restarts]);
});

test.for([
  ['too small for it is not undone', 1, 'changed', 2],
  ['large enough is undone', 110, 'rolled-back', 1],
])('a change that loses a static pod on a node that was %s', async ([, room, status, restarts]) => {
  const host = hostWithRoomFor(room);
  host.on(RESTART, () => show(host, count(host, RESTART) === 1 ? PODS.slice(1) : PODS, 110), Infinity);
  host.on(/^undo_run/, () => show(host, PODS, room));
  const result = await onHost('apply', host, SPEC, DISRUPT);
  expect([result.status, count(host, RESTART)]).toEqual([status, restarts]);
});

test.for([
  ['the same one', 0],
  ['another', 1],
])('a change that makes room brings back a static pod, though its kubelet first turns away %s', async ([, second]) => {
  const host = hostWithRoomFor(1);
  const without = (index: number) => PODS.with(index, { ...PODS[index], sandbox: false, ready: false });
  const revived = PODS.with(second, { ...PODS[second], sandbox: 'new' });
  show(host, without(0), 1);
  host.on(RESTART, () => show(host, count(host, RESTART) === 1 ? without(second) : revived, 110), Infinity);
  expect(verdictOf(await onHost('apply', host, SPEC))).toBe('blocked needs-disrupt');
  const result = await onHost('apply', host, SPEC, DISRUPT);
  expect([result.status, count(host, RESTART)]).toEqual(['changed', 2]);
});

test('a rollback that gives a node its size back brings a static pod back too', async () => {
  const host = hostWithRoomFor(110);
  expect((await onHost('apply', host, SPEC)).status).toBe('changed');
  show(host, PODS, 1);
  host.on(/undo\.sh --rollback/, () => show(host, PODS.slice(1), 110));
  cureAt(host, RESTART_AFTER_UNDO);
  const result = await onHost('rollback', host, { timeouts: SPEC.timeouts }, DISRUPT);
  expect([result.status, count(host, RESTART_AFTER_UNDO)]).toEqual(['changed', 1]);
});
