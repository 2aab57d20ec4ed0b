import { KUBELET } from '../facts/system.ts';
import { commandDigest, resolveCommand } from '../facts/systemd/command.ts';
import { resolveUnit } from '../facts/systemd/unit.ts';
import { isOwnName } from '../formats/drop-in-order.ts';
import { warning, where } from '../model/finding.ts';
import type { Check } from './check.ts';

/** systemd cannot append to ExecStart=, so our drop-in repeats the line, and would hide a later edit to it. */
export const commandCopyIsStale: Check = ({ files, next }) => {
  const ours = next.kubelet.command.source.file;
  if (!isOwnName(ours)) return [];
  const without = files.with(ours, null);
  const original = resolveCommand(without, resolveUnit(without, KUBELET));
  if (!original || files.read(ours)?.includes(commandDigest(original))) return [];
  return [
    warning('kubelet-command-stale', {
      message: `${where(original.source)} has changed the kubelet's command line, and ${ours} still overrides it with the old one.`,
      remedy: 'Run `provision apply`.',
      source: original.source,
    }),
  ];
};
