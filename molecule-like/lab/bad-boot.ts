import { expect } from 'vitest';
import type { LabNode } from './node.ts';
import type { Report } from './provision.ts';
import { expectStatus } from './scenario.ts';

/** Applies a word that breaks the boot, with a sysctl beside it. Nothing but the product helps the node back. */
export async function expectFallback(node: LabNode, word: string, confirm = '60s'): Promise<Report> {
  const state = async (): Promise<unknown> => ({
    files: await node.files(),
    bootFiles: await node.bootFiles(),
    cmdline: await node.cmdline(),
    ttl: await node.vm.sh('sysctl -n net.ipv4.ip_default_ttl'),
  });
  const [before, bootId] = [await state(), await node.bootId()];
  const declared = {
    timeouts: { confirm, verify: '90s' },
    kernel: { cmdline: [word], sysctl: { 'net.ipv4.ip_default_ttl': 99 } },
  };
  const report = await expectStatus(node.provision('apply', declared, '--reboot', '--disrupt'), 'rolled-back', 1);
  await node.vm.waitFor('true');
  expect(await node.bootId()).not.toBe(bootId);
  expect(await node.cmdline()).not.toContain(word);
  expect(await state()).toEqual(before);
  expect(await node.vm.succeeds('lab healthy')).toBe(true);
  return report;
}
