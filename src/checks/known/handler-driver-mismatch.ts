import { nextKubeletDriver, nextRuntimeDriver } from '../../facts/cgroup-drivers.ts';
import { runcHandlersOf } from '../../facts/containerd/handlers.ts';
import { readHandlerDriver } from '../../facts/readings.ts';
import { check, DRIVERS_DIFFER, declaring } from '../check.ts';

export const handlerDriverMismatch = check(
  {
    id: 'handler-driver-mismatch',
    severity: 'error',
    when: 'doctor',
    summary: "A runc handler other than the default one, such as `nvidia`, does not use the kubelet's cgroup driver.",
  },
  (facts) => {
    const { containerd, kubelet } = facts.next;
    const { driver } = nextKubeletDriver(facts);
    // Where the default handler is off too, cgroup-driver-mismatch has the same fix.
    if (!driver || kubelet.awaitingJoin || nextRuntimeDriver(facts) !== driver) return [];
    return runcHandlersOf(containerd).flatMap((name) => {
      const { live, next, source } = readHandlerDriver(name, facts);
      const other = [live.value, next].find((one) => one !== null && one !== driver);
      if (!other || name === containerd.defaultHandler) return [];
      const effect = driver === 'systemd' ? "run outside their pod's cgroup, and so escape its limits" : 'cannot start';
      return {
        message: `The handler ${name} ${other === live.value ? 'uses' : 'will, after a restart, use'} the ${other} cgroup driver, and the kubelet uses ${driver}: its containers ${effect}.`,
        ...declaring({ cgroup: { driver } }),
        source,
        ...DRIVERS_DIFFER,
      };
    });
  },
);
