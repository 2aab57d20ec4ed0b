// Sets its own keys only: replaying all the files would undo what the CNI or kube-proxy has set since boot.
import { posix } from 'node:path';
import type { Facts } from '../facts/facts.ts';
import type { FileTree } from '../facts/file-tree.ts';
import { isThereAtBoot, resolveModule } from '../facts/kernel/modules.ts';
import { assignmentsIn, liveSysctl, moduleOf, resolveSysctls, SYSCTL_CONF, winnerOf } from '../facts/kernel/sysctl.ts';
import { disableLines, enableLines } from '../formats/disabled-lines.ts';
import { closest } from '../formats/suggest.ts';
import { KUBELET_SYSCTLS, sysctlPath, sysctlValue } from '../formats/sysctl.ts';
import { render } from '../formats/templates.ts';
import { type Problem, Refusal } from '../model/finding.ts';
import type { Intent, Operation } from '../model/plan.ts';
import { judge, observed } from '../model/setting.ts';
import type { Spec } from '../model/spec.ts';
import type { Draft } from './draft.ts';
import { declaredModules } from './modules.ts';
import { ownDropIn } from './own-drop-in.ts';
import { previousSpec, type Step } from './step.ts';

/** A change to one of these resets other keys under net.ipv4.conf. */
const FORWARDING = ['net.ipv4.ip_forward', 'net.ipv4.conf.all.forwarding'];
/** Setting one of a pair zeroes the other, and a zero cannot be written back. */
const PAIRS = [
  ['vm.dirty_bytes', 'vm.dirty_ratio'],
  ['vm.dirty_background_bytes', 'vm.dirty_background_ratio'],
  ['vm.overcommit_kbytes', 'vm.overcommit_ratio'],
];

interface Sysctl {
  key: string;
  value: string;
  derivedFrom?: string;
}

/** In the order in which they must be set. */
function wantedSysctls({ kernel, kubelet }: Spec): Sysctl[] {
  const declared = kernel?.sysctl ?? {};
  const derived = Object.entries(kubelet?.config?.protectKernelDefaults === true ? KUBELET_SYSCTLS : {})
    .filter(([key]) => !(key in declared))
    .map(([key, value]) => ({ key, value, derivedFrom: 'kubelet.config.protectKernelDefaults' }));
  return [...Object.entries(declared).map(([key, value]) => ({ key, value: sysctlValue(value) })), ...derived].sort(
    (a, b) => Number(FORWARDING.includes(b.key)) - Number(FORWARDING.includes(a.key)),
  );
}

/** What to write, after a change to `key`, to get the kernel back to where it is now. */
function presentState(files: FileTree, key: string): Record<string, string> {
  const other = PAIRS.find((pair) => pair.includes(key))?.find((name) => name !== key);
  const keys = other && liveSysctl(files, key) === '0' ? [other] : [key];
  if (FORWARDING.includes(key)) keys.push('net.ipv4.conf.all.accept_redirects');
  const state: Record<string, string> = {};
  for (const name of keys) {
    const value = liveSysctl(files, name);
    if (value !== undefined) state[name] = value;
  }
  return state;
}

function setOperation(key: string, value: string): Operation {
  return { kind: 'set-sysctl', key, path: sysctlPath(key), value };
}

function lacksModuleAtBoot(facts: Facts, key: string): boolean {
  const module = moduleOf(key);
  return module !== undefined && !isThereAtBoot(facts, module);
}

function problemWith(key: string, spec: Spec, facts: Facts): Problem | undefined {
  const entry = facts.files.stat(sysctlPath(key));
  // Any module that is yet to be loaded may bring the key.
  const mayAppear = !entry && declaredModules(spec).some((name) => !resolveModule(facts, name).loaded);
  if (lacksModuleAtBoot(facts, key) || (moduleOf(key) && !entry && !mayAppear)) {
    const message = `${key} exists only with the module ${moduleOf(key)}, which is not loaded now or at boot.`;
    return { message, remedy: `Declare kernel.modules.${moduleOf(key)}: true.` };
  }
  if (mayAppear || (entry?.kind === 'file' && (entry.mode & 0o600) === 0o600)) return undefined;
  if (entry) return { message: `${key} is not a value that can be both set and read.`, remedy: 'Take it out.' };
  const siblings = facts.files.list(posix.dirname(sysctlPath(key))).map(({ path }) => posix.basename(path));
  const hint = closest(key.replace(/.*\./, ''), siblings);
  const remedy = hint ? `Did you mean ${key.replace(/[^.]*$/, hint)}?` : 'Check the name, or declare its module.';
  return { message: `This kernel has no sysctl ${key}.`, remedy };
}

/** `sysctl --system` reads /etc/sysctl.conf after every drop-in, so a line there that disagrees has to go. */
function writeFiles(sysctls: Sysctl[], draft: Draft): void {
  const mainFile = draft.files.stat(SYSCTL_CONF)?.link ?? SYSCTL_CONF;
  draft.removeOwn(resolveSysctls(draft.files).dropIns);
  draft.rewrite(mainFile, enableLines);
  if (sysctls.length === 0) return;
  const rivals = assignmentsIn(draft.files, SYSCTL_CONF).filter((assignment) =>
    sysctls.some(({ key, value }) => assignment.key === key && assignment.value !== value),
  );
  const lines = rivals.map(({ source }) => source.line ?? 0);
  draft.rewrite(mainFile, (text) => disableLines(text, lines));
  const others = resolveSysctls(draft.files).dropIns.filter((path) =>
    assignmentsIn(draft.files, path).some(({ key }) => sysctls.some((sysctl) => sysctl.key === key)),
  );
  draft.writeOwn(ownDropIn('/etc/sysctl.d', others, '.conf'), render('sysctl.conf', { sysctls }));
}

export const sysctlStep: Step = {
  name: 'sysctl',

  verify: (spec, facts) =>
    wantedSysctls(spec).map(({ key, value: wanted, derivedFrom }) => {
      const { atBoot, byProcps } = resolveSysctls(facts.files);
      const [boot, procps] = [winnerOf(atBoot, key), winnerOf(byProcps, key)];
      // A boot decides, unless it gets the value right and `sysctl --system` would not.
      const decider = boot?.value === wanted && procps?.value !== wanted ? procps : boot;
      const next = lacksModuleAtBoot(facts, key) ? null : (decider?.value ?? null);
      const live = observed(liveSysctl(facts.files, key) ?? null);
      const setting = judge({
        path: ['kernel', 'sysctl', key],
        derivedFrom,
        wanted,
        live,
        next,
        source: decider?.source,
      });
      // A withdrawn key goes back to what it replaced, which no file need say.
      return { ...setting, pending: false };
    }),

  write(spec, facts, draft) {
    const sysctls = wantedSysctls(spec);
    if (sysctls.length + wantedSysctls(previousSpec(facts)).length === 0) return;
    const problems = sysctls.flatMap(({ key }) => problemWith(key, spec, facts) ?? []);
    if (problems.length > 0) throw new Refusal('sysctl-unavailable', ...problems);
    writeFiles(sysctls, draft);
    const earlier = facts.records.state?.replaced?.sysctl;
    draft.replaced.sysctl = Object.fromEntries(
      sysctls.map(({ key }) => [key, earlier?.[key] ?? presentState(facts.files, key)]),
    );
  },

  plan({ spec, previous, before, after }) {
    const holds = ({ key, value }: Sysctl): boolean => liveSysctl(before.files, key) === value;
    const wanted = wantedSysctls(spec);
    const keptByOthers = ({ key, value }: Sysctl): boolean =>
      winnerOf(resolveSysctls(after.files).atBoot, key)?.value === value;
    // A withdrawn key gets its old value only while it still has ours, and no other file asks for that.
    const givenBack = wantedSysctls(previous)
      .filter((sysctl) => holds(sysctl) && !wanted.some(({ key }) => key === sysctl.key) && !keptByOthers(sysctl))
      .flatMap(({ key }) => Object.entries(before.records.state?.replaced?.sysctl?.[key] ?? {}))
      .map(([key, value]) => ({ key, value }))
      .filter((sysctl) => !wanted.some(({ key }) => key === sysctl.key) && !holds(sysctl));
    const resets = [...givenBack, ...wanted].some((sysctl) => FORWARDING.includes(sysctl.key) && !holds(sysctl));
    const due = wanted.filter((sysctl) => !holds(sysctl) || (resets && sysctl.key.startsWith('net.ipv4.conf.')));
    return [...givenBack, ...due].map(
      ({ key, value }): Intent => ({
        ...setOperation(key, value),
        reasons: [`kernel.sysctl.${key}`],
      }),
    );
  },

  rollback: (actions, before) =>
    actions
      .flatMap((action) => (action.kind === 'set-sysctl' ? Object.entries(presentState(before.files, action.key)) : []))
      .map(([key, value]) => setOperation(key, value)),
};
