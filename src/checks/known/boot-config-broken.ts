import { bootOf } from '../boot-lines.ts';
import { check } from '../check.ts';

export const bootConfigBroken = check(
  {
    id: 'boot-config-broken',
    severity: 'warning',
    when: 'files',
    summary: "One of GRUB's settings files does not run, so `update-grub` and every kernel upgrade fail.",
  },
  (facts) => {
    const boot = bootOf(facts);
    return Array.isArray(boot)
      ? boot
          .filter(({ id }) => id === 'boot-config-broken')
          .map(({ message, remedy, source }) => ({ message, remedy, source }))
      : [];
  },
);
