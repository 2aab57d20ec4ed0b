import type { FileTree } from '../../facts/file-tree.ts';
import { liveSysctl, resolveSysctls, winnerOf } from '../../facts/kernel/sysctl.ts';
import { isSameSysctl, KUBELET_SYSCTLS } from '../../formats/sysctl.ts';
import { where } from '../../model/finding.ts';
import { check, declaring, type Fault } from '../check.ts';
import { siteSysctls } from '../site-sysctls.ts';

const FORWARDING = 'net.ipv4.ip_forward';
const OF_KUBE_PROXY = /^net\.(?:netfilter\.)?nf_conntrack_(?:max|tcp_timeout_(?:established|close_wait))$/;

/** The kernel takes numbers in any base, keeps those of a list that are not given, and stops at a comment. */
function holds(value: string, live: string): boolean {
  const [given, now] = [value.replace(/ [#;].*/, '').split(' '), live.split(' ')];
  return live === value || given.every((number, at) => Number(number) === Number(now[at]));
}

function forwardsOnlyUntilBoot(files: FileTree): boolean {
  const setAtBoot = (key: string): boolean => winnerOf(resolveSysctls(files).atBoot, key) !== undefined;
  return liveSysctl(files, FORWARDING) === '1' && ![FORWARDING, 'net.ipv4.conf.all.forwarding'].some(setAtBoot);
}

export const sysctlChangesAtBoot = check(
  {
    id: 'sysctl-changes-at-boot',
    severity: 'error',
    when: 'files',
    needs: [],
    summary:
      "A sysctl differs from what the site's files set at boot, or forwarding is on and no file keeps it so. It is an error only where a file turns forwarding off.",
  },
  ({ files }) => {
    const keep = (key: string, live: string): Pick<Fault, 'remedy' | 'remedyIfDeclared' | 'inventory'> => ({
      remedy: 'To keep the current value, add these lines to the inventory.',
      remedyIfDeclared: 'Run `provision apply`, which sets the declared value now and for each boot.',
      inventory: { kernel: { sysctl: { [key]: /^\d{1,15}$/.test(live) ? Number(live) : live } } },
    });
    const off = winnerOf(resolveSysctls(files).atBoot, FORWARDING);
    const turnsOff = off?.value !== undefined && holds(off.value, '0');
    const others = siteSysctls(files).filter(({ key }) => !turnsOff || !isSameSysctl(key, FORWARDING));
    const faults = others.flatMap(({ key, value, source }): Fault[] => {
      const live = liveSysctl(files, key);
      // The kubelet and kube-proxy set their own anew after each boot.
      if (live === undefined || key in KUBELET_SYSCTLS || OF_KUBE_PROXY.test(key) || holds(value, live)) return [];
      return [
        {
          message: `${key} is ${live} now, and ${where(source)} makes it ${value} at the next boot.`,
          ...keep(key, live),
          source,
          key,
          severity: 'warning',
        },
      ];
    });
    if (turnsOff) {
      const message = `${where(off.source)} sets ${off.key} to 0 at each boot, and pods have no network without forwarding.`;
      return [
        { message, ...declaring({ kernel: { sysctl: { [FORWARDING]: 1 } } }), source: off.source, key: FORWARDING },
        ...faults,
      ];
    }
    if (!forwardsOnlyUntilBoot(files)) return faults;
    const message = `${FORWARDING} is 1 now, and no file sets it. After a boot, pods have no network unless their plugin turns it on.`;
    return [...faults, { message, ...keep(FORWARDING, '1'), key: FORWARDING, severity: 'warning' }];
  },
);
