import { resolveModule } from '../../facts/kernel/modules.ts';
import { moduleOf } from '../../facts/kernel/sysctl.ts';
import { sysctlPath } from '../../formats/sysctl.ts';
import { where } from '../../model/finding.ts';
import { check, DECLARE, type Fault } from '../check.ts';
import { siteSysctls } from '../site-sysctls.ts';

export const sysctlKeyMissing = check(
  {
    id: 'sysctl-key-missing',
    severity: 'warning',
    when: 'files',
    summary: 'A file sets a sysctl that does not exist now or at boot, as for `net.bridge.*` without `br_netfilter`.',
  },
  (facts) =>
    siteSysctls(facts.files).flatMap(({ key, source }): Fault[] => {
      const [module, exists] = [moduleOf(key), facts.files.stat(sysctlPath(key)) !== undefined];
      const lead = `${key} at ${where(source)}`;
      if (!module) {
        const optional = facts.files.read(source.file)?.split('\n')[(source.line ?? 1) - 1]?.trim().startsWith('-');
        // With ipv6.disable=1 none of these exists, and Ubuntu's own files name some.
        const turnedOff = key.startsWith('net.ipv6.') && !facts.files.stat(sysctlPath('net.ipv6'));
        return exists || optional || turnedOff
          ? []
          : [
              {
                message: `${lead} has no effect: this kernel has no such key.`,
                remedy: 'Check the name, or take it out.',
                source,
              },
            ];
      }
      const { loadsAtBoot } = resolveModule(facts, module);
      if (exists && loadsAtBoot) return [];
      const state = exists
        ? 'is loaded now, but by no file in modules-load.d'
        : `is not loaded${loadsAtBoot ? '' : ', and no file in modules-load.d names it'}`;
      return [
        {
          message: `${lead} ${exists ? 'will be skipped at the next boot' : 'has no effect'}: its module, ${module}, ${state}.`,
          remedy: DECLARE,
          inventory: { kernel: { modules: { [module]: true } } },
          source,
        },
      ];
    }),
);
