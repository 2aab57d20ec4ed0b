// A restart loads everything on disk, other people's edits too.
import { isDeepStrictEqual } from 'node:util';
import { liveKubeletDriver, nextKubeletDriver } from '../facts/cgroup-drivers.ts';
import { sourceOf } from '../facts/containerd/config.ts';
import type { Facts } from '../facts/facts.ts';
import { hasSpecifier } from '../facts/systemd/command.ts';
import { type Service, startedAt } from '../facts/systemd/service.ts';
import { lookUp, nameOf, sameValue, splitField } from '../formats/kubelet/config-keys.ts';
import { FIELDS } from '../formats/kubelet/fields.ts';
import { lastFlag } from '../formats/kubelet/flags.ts';
import { error, type Finding, type Source, warning, where } from '../model/finding.ts';
import { getIn, type Json, leaves, objectIn } from '../model/json.ts';

/** Changing one of these under running pods kills or strands them. */
const DISRUPTIVE_FIELDS = ['cgroupsPerQOS', 'cgroupRoot', 'containerRuntimeEndpoint'];
const DISRUPTIVE_FLAGS = ['root-dir', 'hostname-override'];
const UNKNOWN_EDITS = 'whatever was edited in its config files since it started';

interface Difference {
  what: string;
  source?: Source;
  disruptive: boolean;
}

function editedSinceStart({ files }: Facts, service: Service, paths: string[]): string[] {
  const started = startedAt(files, service) ?? Infinity;
  return paths.filter((path) => (files.stat(path)?.changedAt ?? 0) > started);
}

function changing(name: string, from: Json | undefined, to: Json | undefined): string {
  return `${name} from ${JSON.stringify(from ?? null)} to ${JSON.stringify(to ?? null)}`;
}

/** What a restart would change, beyond the settings whose keys are in `managed`. */
export function kubeletDifferences(facts: Facts, managed: Set<string>): Difference[] {
  const { process, installed } = facts.kubelet;
  const { config, flags } = facts.next.kubelet;
  if (!process) return [];
  if (process.minor !== installed.minor)
    return [{ what: `the kubelet from 1.${process.minor} to ${installed.version}`, disruptive: true }];

  const differences: Difference[] = [];
  const [liveDriver, { driver, source }] = [liveKubeletDriver(facts).value, nextKubeletDriver(facts)];
  if (liveDriver && driver && liveDriver !== driver && !managed.has('cgroup.driver')) {
    differences.push({ what: changing('cgroupDriver', liveDriver, driver), source, disruptive: true });
  }
  for (const name of new Set([...process.flags, ...flags].map((flag) => flag.name))) {
    const [from, to] = [lastFlag(process.flags, name), lastFlag(flags, name)];
    const shownElsewhere =
      name === 'config-dir' || managed.has(`kubelet.flags.${name}`) || FIELDS.some(({ flag }) => flag === name);
    if (shownElsewhere || from?.value === to?.value || hasSpecifier(to?.value ?? '')) continue;
    differences.push({ what: `--${name}`, source: to?.words[0].source, disruptive: DISRUPTIVE_FLAGS.includes(name) });
  }
  const live = process.config;
  if (!live) {
    const inputs = [...config.dropIns, ...(config.mainFile ? [config.mainFile] : []), ...config.directories];
    const [file] = editedSinceStart(facts, facts.system.kubelet, inputs);
    return [...differences, { what: UNKNOWN_EDITS, source: file ? { file } : undefined, disruptive: false }];
  }
  for (const field of FIELDS.filter(({ name }) => name !== 'cgroupDriver')) {
    const entries = { ...objectIn(live, [field.name]), ...objectIn(config.values, [field.name]) };
    for (const key of splitField(field, entries)) {
      const [name, from, to] = [nameOf(key), lookUp(live, key), lookUp(config.values, key)];
      if (managed.has(`kubelet.config.${name}`) || sameValue(key, from, to)) continue;
      const disruptive =
        DISRUPTIVE_FIELDS.includes(name) || facts.next.kubelet.hazards.some((hazard) => hazard.field === name);
      differences.push({
        what: field.secret ? name : changing(name, from, to),
        source: config.sources.get(name),
        disruptive,
      });
    }
  }
  return differences;
}

/** What a restart on the files of `after` would change, beyond the cgroup driver. */
export function containerdDifferences(before: Facts, after: Facts): Difference[] {
  const live = after.containerd.cri?.config;
  const next = after.next.containerd;
  const differences: Difference[] = [];
  const [liveSnapshotter, snapshotter] = [live, next.cri].map((cri) => getIn(cri, ['containerd', 'snapshotter']));
  if (liveSnapshotter && liveSnapshotter !== (snapshotter || 'overlayfs')) {
    const source = sourceOf(next, ['containerd', 'snapshotter']);
    differences.push({ what: changing('snapshotter', liveSnapshotter, snapshotter), source, disruptive: true });
  }
  if (live?.containerdRootDir && live.containerdRootDir !== next.rootDirectory.replace(/\/$/, '')) {
    differences.push({ what: changing('root', live.containerdRootDir, next.rootDirectory), disruptive: true });
  }
  // Adding a missing version line wakes the tables that were ignored for the lack of it. Their values can be secret.
  for (const { path, value } of leaves(next.cri)) {
    const ours = ['SystemdCgroup', 'runtime_type', 'systemd_cgroup'].includes(path.at(-1) ?? '');
    if (ours || isDeepStrictEqual(getIn(before.next.containerd.cri, path), value)) continue;
    differences.push({ what: path.join('.'), source: sourceOf(next, path), disruptive: false });
  }
  const inputs = before.next.containerd.files.map(({ path }) => path);
  for (const file of editedSinceStart(before, before.system.containerd, inputs)) {
    differences.push({ what: UNKNOWN_EDITS, source: { file }, disruptive: false });
  }
  return differences;
}

function report(daemon: string, differences: Difference[]): Finding[] {
  return differences.map(({ what, source, disruptive }) => {
    const message = `Restarting ${daemon} also changes ${what}${source ? ` (${where(source)})` : ''}, which is not declared.`;
    return disruptive
      ? error('pending-edit-disrupts', {
          message: `${message} That would disrupt pods.`,
          remedy: `Revert that change, or drain the node and restart ${daemon} yourself.`,
          source,
        })
      : warning('pending-edit-loaded', { message, remedy: 'Revert that first if it is not wanted.', source });
  });
}

/** `managed` holds the keys of the declared and the withdrawn settings. */
export function pendingKubeletEdits(after: Facts, managed: Set<string>): Finding[] {
  return report('the kubelet', kubeletDifferences(after, managed));
}

export function pendingContainerdEdits(before: Facts, after: Facts): Finding[] {
  return report('containerd', containerdDifferences(before, after));
}
