import { assignmentsIn, configFiles } from '../../facts/kubelet/assignments.ts';
import { lookUp, nameOf, readsAsUnset, sameValue } from '../../kubernetes/kubelet/config-keys.ts';
import { lastFlag } from '../../kubernetes/kubelet/flags.ts';
import { where } from '../../model/finding.ts';
import type { Json } from '../../util/json.ts';
import { HIDDEN } from '../../util/redact.ts';
import { configAsInventory } from '../as-inventory.ts';
import { check } from '../check.ts';

const EXPLAINS: Record<string, string[]> = {
  evictionHard: ['eviction-defaults-dropped'],
  cgroupDriver: ['cgroup-driver-mismatch'],
};

export const flagBeatsConfig = check(
  {
    id: 'flag-beats-config',
    severity: 'warning',
    when: 'files',
    summary: "A flag overrides a different value in the kubelet's config files.",
  },
  (facts) => {
    const { flags, config } = facts.next.kubelet;
    // Of each key, the last file's value.
    const inFiles = new Map(
      configFiles(facts)
        .flatMap(assignmentsIn)
        .map((assignment) => [nameOf(assignment), assignment]),
    );
    return [...inFiles].flatMap(([name, assignment]) => {
      const { field, value, source: overridden } = assignment;
      const source = lastFlag(flags, field.flag ?? '')?.words[0].source;
      const inForce = lookUp(config.values, assignment);
      // kubeadm writes out many zeros that mean "unset".
      const saysNothing =
        value === null || readsAsUnset(field, value) || (value === field.type.zero && value !== false);
      if (!source || saysNothing || sameValue(assignment, value, inForce)) return [];
      const show = (shown: Json): string => (field.secret ? HIDDEN : shown === null ? 'unset' : JSON.stringify(shown));
      return {
        message: `The kubelet starts with ${name} ${show(inForce)}: --${field.flag} at ${where(source)} overrides the ${show(value)} at ${where(overridden)}.`,
        remedy: `Remove --${field.flag}, or declare the value in the inventory, and \`provision apply\` removes the flag.`,
        remedyIfDeclared:
          'Run `provision apply`, so that the declared value decides. If the flag has that value, remove the overridden one from its file.',
        inventory: configAsInventory(assignment, value),
        source,
        explains: EXPLAINS[field.name],
      };
    });
  },
);
