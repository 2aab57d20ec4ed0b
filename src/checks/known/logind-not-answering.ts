import { serviceOf } from '../../facts/services.ts';
import { check } from '../check.ts';
import { wantedDelay } from '../shutdown.ts';

export const logindNotAnswering = check(
  {
    id: 'logind-not-answering',
    severity: 'error',
    when: 'doctor',
    summary: 'logind or D-Bus is down or hangs. That is an error where graceful shutdown is on.',
  },
  (facts) => {
    if (facts.logind.seconds !== undefined) return [];
    const busAnswers = facts.questions.call('timeout', '5', 'busctl', 'status').ok;
    const [name, unit] = busAnswers ? ['logind', 'systemd-logind'] : ['D-Bus', 'dbus'];
    const { activeState, pid } = serviceOf(facts, `${unit}.service`);
    const graceful = wantedDelay(facts) > 0;
    return [
      {
        severity: graceful ? 'error' : 'warning',
        message: `${name} ${pid === 0 ? `is ${activeState}` : 'hangs'}${graceful ? ', so pods would not be stopped gracefully at shutdown' : ''}.`,
        remedy: `See \`journalctl -u ${unit}\`. Once it runs again, restart the kubelet, which connects only once.`,
        explains: ['pod-slice-timeout'],
      },
    ];
  },
);
