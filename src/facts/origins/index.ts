// The keys that `explain` knows.
import { FIELDS, fieldOfFlag } from '../../kubernetes/kubelet/fields.ts';
import { parseRemoval } from '../../kubernetes/kubelet/flags.ts';
import { CONTAINERD_KEY_NAMES } from '../../model/daemons.ts';
import { closest } from '../../util/suggest.ts';
import { withDaemons } from '../facts.ts';
import { traceCgroupDriver } from './cgroup-driver.ts';
import { traceCgroupVersion, traceKernelParameter } from './cmdline.ts';
import { traceContainerd } from './containerd.ts';
import { traceKubeletConfig } from './kubelet-config.ts';
import { traceKubeletFlag } from './kubelet-flags.ts';
import { DELAY_KEY, traceLogindDelay } from './logind.ts';
import { traceModule } from './modules.ts';
import { traceSysctl } from './sysctl.ts';
import type { Trace } from './trace.ts';
import { traceDeclared } from './trace.ts';
import { traceDirective, traceUnit } from './units.ts';

type AnyTrace = Trace<never>;

/** It refuses a host that lacks the daemons. */
function ofDaemons(trace: Trace | undefined): AnyTrace | undefined {
  return trace && ((facts, declared) => trace(withDaemons(facts), declared));
}

const WHOLE_KEYS = new Map<string, AnyTrace | undefined>([
  ['cgroup.driver', ofDaemons(traceCgroupDriver)],
  ['kubelet.config.cgroupDriver', ofDaemons(traceCgroupDriver)],
  ['cgroup.version', traceCgroupVersion],
  [DELAY_KEY, ofDaemons(traceLogindDelay)],
  ['kubelet.reserve', ofDaemons(traceKubeletConfig('kubeReserved'))],
  ['kubelet.flagsRemove', traceDeclared('kubelet.flagsRemove')],
]);

const FAMILIES: [prefix: string, trace: (name: string) => AnyTrace | undefined][] = [
  ['kubelet.config.', (name) => ofDaemons(traceKubeletConfig(name))],
  [
    'kubelet.flags.',
    (name) => {
      const field = fieldOfFlag(name);
      return field ? traceOf(`kubelet.config.${field.name}`) : ofDaemons(traceKubeletFlag(name));
    },
  ],
  ['kubelet.flagsRemove.', (entry) => traceOf(`kubelet.flags.${parseRemoval(entry).name}`)],
  ['kubelet.unit.', (name) => ofDaemons(traceDirective('kubelet', name))],
  ['containerd.unit.', (name) => ofDaemons(traceDirective('containerd', name))],
  ['containerd.', (name) => ofDaemons(traceContainerd(name))],
  ['units.', traceUnit],
  ['files.', (path) => (path.startsWith('/') ? traceDeclared(`files.${path}`) : undefined)],
  ['kernel.modules.', traceModule],
  ['kernel.sysctl.', traceSysctl],
  ['kernel.cmdline.', traceKernelParameter],
];

/** Undefined for a key that cannot be explained. */
export function traceOf(key: string): AnyTrace | undefined {
  const whole = WHOLE_KEYS.get(key);
  const family = FAMILIES.find(([prefix]) => key.startsWith(prefix) && key !== prefix);
  if (whole || !family) return whole;
  const [prefix, trace] = family;
  return trace(key.slice(prefix.length));
}

/** For a key that `traceOf` does not know. */
export function keyAdvice(key: string): string {
  const known = [
    ...WHOLE_KEYS.keys(),
    ...FIELDS.map(({ name }) => `kubelet.config.${name}`),
    ...CONTAINERD_KEY_NAMES.map((name) => `containerd.${name}`),
  ];
  const withoutSection = (text: string): string => text.replace(/^(?:kubelet\.(?:config\.)?|logind\.)/, '');
  const hint = closest(withoutSection(key), known.map(withoutSection));
  if (hint) return `Did you mean ${known.find((name) => withoutSection(name) === hint)}?`;
  return `The keys are ${[...FAMILIES.map(([prefix]) => `${prefix}NAME`), 'cgroup.driver', 'cgroup.version'].join(', ')} and ${DELAY_KEY}.`;
}
