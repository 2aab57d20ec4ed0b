// One generated trial, on a container node that the next trial can use again.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { shellCommand } from '../../../src/formats/shell.ts';
import type { Guest } from '../../lab/guest.ts';
import { LabNode } from '../../lab/node.ts';
import { until } from '../../lab/poll.ts';
import { reportOf, startProvision, withInventory } from '../../lab/provision.ts';
import { FAIL_VERIFY, installTap, TAP } from '../subject.ts';
import { armTap, awaitQuiet, inject } from '../trial.ts';
import { type Declared, type Generated, realPath } from './generate.ts';
import { contentLine, type Digest, differences, lost, unmet } from './judge.ts';

type Node = LabNode<Guest>;

export class MixedState extends Error {}
export class FalseOk extends Error {}

export async function createSite(): Promise<Node> {
  const node = await LabNode.inContainer();
  const script = await readFile(join(import.meta.dirname, 'site.sh'), 'base64');
  await node.vm.sh(`echo ${script} | base64 -d | install /dev/stdin /usr/local/bin/site; site install`);
  await installTap(node);
  return node;
}

async function digestOf(node: Node, { declared }: Generated): Promise<Digest> {
  const ofKubelet = declared.kubelet ? [`maxPods ${(await node.configz()).maxPods}`] : [];
  return [...(await node.vm.sh('site digest')).split('\n'), ...ofKubelet];
}

const inventoryOf = (declared: Declared, confirm = '3m') => ({
  ...declared,
  verify: { commands: [`test ! -e ${FAIL_VERIFY}`] },
  timeouts: { confirm, verify: declared.kubelet ? '90s' : '15s' },
});

async function succeed(node: Node, command: string, declared: Declared): Promise<void> {
  const { status, output } = await node.provision(command, inventoryOf(declared), '--disrupt');
  assert.equal(status, 'changed', output);
}

const write = ({ path, content }: Generated['edit']): string => `${shellCommand(['printf', content])} >${path}`;

interface Ending {
  /** Absent where the controller was killed. */
  status?: string;
  struck: boolean;
  /** Another tool has changed the file meanwhile. */
  edited: boolean;
}

async function brokenRun(node: Node, trial: Generated): Promise<Ending> {
  const { fault, declared, edit } = trial;
  await armTap(node, [trial.stop], trial.failVerify);
  const confirm = fault.endsWith('killed') ? '8s' : '3m';
  return withInventory(node.inventory(inventoryOf(declared, confirm)), async (inventory) => {
    const controller = startProvision(['apply', inventory, '--json', '--disrupt']);
    const held = node.vm.sh(`timeout 600 cat ${TAP}/held`);
    let [struck, edited] = [false, false];
    try {
      struck = await Promise.race([held.then(Boolean), controller.then(() => false)]);
      if (!struck) await node.vm.sh(`timeout 5 sh -c ': >${TAP}/held'`);
      else if (fault !== 'foreign edit') await inject(fault, node, controller);
      else {
        edited = !(await digestOf(node, trial)).includes(contentLine(edit.path, edit.content));
        await node.vm.sh(`${edited ? write(edit) : ':'}; echo >${TAP}/go`);
      }
      const output = await controller;
      return { status: output.signal ? undefined : reportOf(output).status, struck, edited };
    } finally {
      controller.child?.kill('SIGKILL');
      await awaitQuiet(node);
      await node.vm.sh(`rm -rf ${TAP}`);
    }
  });
}

/** A unit that an undo has started may take a moment. */
async function expectWhole(node: Node, trial: Generated, faultsOf: (digest: Digest) => string[]): Promise<void> {
  let faults: string[] = [];
  const isWhole = async (): Promise<boolean> => {
    faults = faultsOf(await digestOf(node, trial));
    return faults.length === 0;
  };
  await until('a whole state', isWhole, 20).catch((cause) => {
    throw faults.length > 0 ? new MixedState(faults.join('\n')) : cause;
  });
}

async function expectTrueCheck(node: Node, trial: Generated): Promise<void> {
  const { status } = await node.provision('check', inventoryOf(trial.declared));
  const faults = unmet(await digestOf(node, trial), trial.declared);
  if (status === 'ok' && faults.length > 0) throw new FalseOk(faults.join('\n'));
}

/** Gives how the run ended. Throws unless every promise holds. */
export async function runGenerated(node: Node, trial: Generated): Promise<Ending & { end: string }> {
  const { declared, earlier, edit } = trial;
  await node.vm.sh(`site clear\n${trial.plant}\nsite restart`);
  const planted = await digestOf(node, trial);
  if (earlier) await succeed(node, 'apply', earlier).then(() => node.vm.sh('site restart'));
  const old = await digestOf(node, trial);

  const ending = await brokenRun(node, trial);
  const { status, edited } = ending;
  const commits = Number(
    await node.vm.sh('cat /var/lib/provision/runs/*/status 2>/dev/null | grep -c committed || true'),
  );
  const committed = commits > (earlier ? 1 : 0);
  if (status !== undefined && (status === 'changed') !== committed) throw new FalseOk(`apply said ${status}`);
  assert(status !== 'failed' || edited, 'the run failed with no foreign edit');
  const asOld = (digest: Digest): string[] => differences(digest, old);
  const asNew = (digest: Digest): string[] => [...unmet(digest, declared), ...lost(digest, planted)];
  await expectWhole(node, trial, (digest) => {
    const faults = committed ? asNew(digest) : asOld(digest);
    if (!edited) return faults;
    const kept = digest.includes(contentLine(edit.path, edit.content));
    return [...faults.filter((line) => !line.endsWith(realPath(edit.path))), ...(kept ? [] : ['the edit is gone'])];
  });
  await expectTrueCheck(node, trial);
  const end = committed ? 'new' : 'old';
  if (edited || !(committed || trial.applyAgain)) return { ...ending, end };

  if (!committed) await succeed(node, 'apply', declared).then(() => expectWhole(node, trial, asNew));
  await succeed(node, 'rollback', declared);
  await expectWhole(node, trial, asOld);
  return { ...ending, end };
}
