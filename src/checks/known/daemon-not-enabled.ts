import { check } from '../check.ts';

export const daemonNotEnabled = check(
  {
    id: 'daemon-not-enabled',
    severity: 'error',
    when: 'always',
    summary: 'containerd or the kubelet runs, and no boot would start it.',
  },
  ({ system }) =>
    [system.containerd, system.kubelet]
      .filter(({ pid, unwanted }) => pid !== 0 && unwanted)
      .map(({ name }) => ({
        message: `${name} runs, but would not start after a reboot.`,
        remedy: `Run \`systemctl enable ${name}\`.`,
      })),
);
