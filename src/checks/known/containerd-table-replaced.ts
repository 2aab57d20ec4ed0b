import { sourceIn } from '../../facts/containerd/config-files.ts';
import { where } from '../../model/finding.ts';
import { check } from '../check.ts';
import { driverLoss, lostKeys } from '../lost-cri-keys.ts';

export const containerdTableReplaced = check(
  {
    id: 'containerd-table-replaced',
    severity: 'warning',
    when: 'always',
    summary: 'On containerd 1.x, an imported file replaces the whole CRI table of the files before it.',
  },
  ({ next: { containerd } }) => {
    const [winner] = containerd.tables;
    if (!winner) return [];
    const source = sourceIn(winner.file, ['plugins', winner.plugin]);
    return containerd.discarded.flatMap((table) => {
      const lost = sourceIn(table.file, ['plugins', table.plugin]);
      const keys = lostKeys(table, containerd);
      if (keys.length === 0) return [];
      return {
        message: `On containerd 1.x, ${where(source)} replaces the whole CRI table, so the one at ${where(lost)} is ignored.`,
        evidence: keys.map((key) => `lost: ${key}`),
        remedy: 'Keep all CRI settings in one file.',
        source,
        ...driverLoss(keys),
      };
    });
  },
);
