// A node without a machine: each daemon takes on what its files say when it starts, and keeps that until restarted.
import { BLS_ENV } from '../../src/facts/boot/entries.ts';
import { cgroupVersionOn, resolveBoot } from '../../src/facts/boot/index.ts';
import { nextKubeletDriver, nextPodLayout } from '../../src/facts/cgroup-drivers.ts';
import { defaultsOf, nextSettings } from '../../src/facts/containerd/values.ts';
import { type Facts, type Observation, withFiles } from '../../src/facts/facts.ts';
import { liveSwap } from '../../src/facts/kernel/swap.ts';
import type { Service } from '../../src/facts/systemd/service.ts';
import { plainValues } from '../../src/facts/systemd/unit.ts';
import { withGrubVariable } from '../../src/formats/grub-script.ts';
import { parseVersion } from '../../src/formats/version.ts';
import { CNI_CONF_DIR } from '../../src/kubernetes/containerd/keys.ts';
import { shutdownSeconds } from '../../src/kubernetes/kubelet/rules.ts';
import { CONTAINERD, KUBELET } from '../../src/model/daemons.ts';
import type { Operation } from '../../src/model/operations.ts';
import { rulesOf } from '../../src/model/operations.ts';
import type { Plan, Stage } from '../../src/model/plan.ts';
import { fromLeaves, getIn, leaves, objectIn } from '../../src/util/json.ts';
import { clusterAnswers } from './cluster.ts';
import { DIRECTORY, type Disk, fileTree, itemOf } from './files.ts';
import { GRUB_CFG, grubConfig } from './grub.ts';
import { kubeadmFiles } from './kubeadm.ts';
import { answering, type Programs } from './programs.ts';

export interface Node extends Facts {
  disk: Disk;
  /** Whether a healthy kubelet has pods to start. */
  hasPods: boolean;
}

export interface NodeOptions {
  kubelet?: string;
  containerd?: string;
  systemd?: number;
  cgroupVersion?: 1 | 2;
  /** On top of kubeadm's, and there before the daemons started. */
  files?: Disk;
  pods?: boolean;
  programs?: Programs;
}

/** Of every service but the two daemons. */
export const INVOCATION = 'other';

const RUNTIME_PROGRAMS = Object.fromEntries(
  ['runc', 'containerd-shim-runc-v2'].map((name) => [`/usr/bin/${name}`, { content: '', mode: 0o755 }]),
);
/** The daemons have logged no trouble, and any image is there. */
const QUIET = { '^recent_trouble ': '', 'ImageService/ImageStatus': 'sha256:0' };
const STOPPED = { activeState: 'inactive', pid: 0 };

function stoppedService(name: string): Service {
  const idle = { invocation: '', restarts: 0, startedAtUptime: 0, needsReload: false };
  return { name, id: name, loadState: 'loaded', ...STOPPED, ...idle };
}

/** The node with parts of its live state replaced. */
export function withLive(node: Node, live: { [Part in keyof Observation]?: Partial<Observation[Part]> }): Node {
  const { system, kubelet, containerd, logind } = node;
  const observation = {
    system: { ...system, ...live.system },
    kubelet: { ...kubelet, ...live.kubelet },
    containerd: { ...containerd, ...live.containerd },
    logind: { ...logind, ...live.logind },
  };
  return { ...node, ...observation };
}

/** Leaves `next` as it was, which saves time where the files are no configuration. */
function stored(node: Node, files: Disk): Node {
  const uptime = node.system.uptime + 1;
  const stamped = Object.entries(files).map(([path, item]) => [
    path,
    item === null ? null : { changedAt: node.system.now + 1, ...itemOf(item) },
  ]);
  const disk = { ...node.disk, ...Object.fromEntries(stamped) };
  return { ...withLive(node, { system: { uptime, now: node.system.now + 1 } }), disk, files: fileTree(disk) };
}

/** The node after someone changed files under the running daemons. */
export function edited(node: Node, files: Disk): Node {
  const changed = stored(node, files);
  return { ...changed, ...withFiles(changed, changed.files) };
}

function started(node: Node, daemon: 'kubelet' | 'containerd', files: Disk = {}): Node {
  const service = node.system[daemon];
  const now = node.system.uptime + 1;
  const running = {
    ...service,
    activeState: 'active',
    pid: 100 + Math.round(now),
    invocation: `i${now}`,
    startedAtUptime: now,
  };
  const marker = { [`/run/systemd/units/invocation:${service.name}`]: { link: running.invocation } };
  return stored(withLive(node, { system: { [daemon]: running } }), { ...marker, ...files });
}

function stopKubelet(node: Node): Node {
  return withLive(node, {
    system: { kubelet: { ...node.system.kubelet, ...STOPPED } },
    kubelet: { process: undefined, healthy: false },
    logind: { lockHolders: [] },
  });
}

function startKubelet(node: Node): Node {
  const { problems, awaitingJoin, config, flags, command, unit } = node.next.kubelet;
  if (problems.length > 0 || awaitingJoin || !node.containerd.cri) {
    const looping = { ...node.system.kubelet, activeState: 'activating', pid: 0 };
    return withLive(stopKubelet(node), { system: { kubelet: looping } });
  }
  const checkpoint = JSON.stringify({ policyName: config.values.cpuManagerPolicy });
  const running = started(node, 'kubelet', { '/var/lib/kubelet/cpu_manager_state': checkpoint });
  const period = shutdownSeconds({ get: (field) => config.values[field] });
  const [{ driver }, layout] = [nextKubeletDriver(node), nextPodLayout(node)];
  const { containers } = node.containerd;
  const process = {
    minor: node.kubelet.installed.minor,
    flags,
    environment: [...command.environment].map(([name, { value }]) => `${name}=${value}`),
    config: config.values,
    unit: plainValues(unit),
  };
  return withLive(running, {
    system: { podCgroups: driver ? [driver] : [] },
    kubelet: { process, healthy: true },
    logind: { lockHolders: period > 0 && period <= (node.logind.seconds ?? 0) ? [running.system.kubelet.pid] : [] },
    containerd: { containers: containers.length === 0 && node.hasPods && layout ? [layout] : containers },
  });
}

function startContainerd(node: Node): Node {
  const { problems, criProblems, defaultHandler, handlers, socket, stateDirectory, unit, rootDirectory } =
    node.next.containerd;
  const get = nextSettings(node);
  const defaults = leaves(defaultsOf(node)).filter(
    ({ path }) => !path.at(-1).startsWith('bin_dir') || !getIn(node.next.containerd.cri, ['cni']),
  );
  const settings = fromLeaves([...defaults, ...leaves(node.next.containerd.settings)]);
  const config = {
    ...objectIn(settings, ['cri']),
    containerdRootDir: rootDirectory,
    cni: { ...objectIn(settings, ['cri', 'cni']), confDir: get(CNI_CONF_DIR) },
  };
  const cri = problems.length + criProblems.length === 0 ? { defaultHandler, handlers, config } : undefined;
  const running = withLive(problems.length === 0 ? started(node, 'containerd') : node, {
    containerd: { cri, socket, stateDirectory, started: { settings, unit: plainValues(unit) } },
  });
  const environment = [...node.next.containerd.command.environment]
    .map(([name, { value }]) => `${name}=${value}\0`)
    .join('');
  const ask = (...words: string[]) =>
    words.join(' ') === `cat /proc/${running.system.containerd.pid}/environ`
      ? { ok: true, text: environment }
      : node.questions.ask(...words);
  return { ...running, questions: { ...node.questions, ask } };
}

/** Boots the default entry. Only the command line, the cgroup version and the two daemons start afresh. */
export function rebooted(node: Node): Node {
  const { loader, entry } = resolveBoot(node);
  const words = [...(loader.startsWith('grub') ? ['BOOT_IMAGE=/vmlinuz'] : []), ...entry.words];
  const fresh = withLive(node, { system: { cgroupVersion: cgroupVersionOn(node, words) } });
  const enablesMemory = !words.includes('cgroup_disable=memory');
  const files = {
    '/proc/cmdline': `${words.join(' ')}\n`,
    '/run/reboot-required': null,
    ...(enablesMemory && { '/sys/fs/cgroup/cgroup.controllers': 'cpuset cpu io memory pids\n' }),
  };
  return startKubelet(startContainerd(edited(fresh, files)));
}

function perform(node: Node, operation: Operation): Node {
  const replacing = (path: string, pattern: RegExp, text: string) => ({
    [path]: node.files.read(path).replace(pattern, () => text),
  });
  if ('unit' in operation && operation.unit !== KUBELET && operation.unit !== CONTAINERD) {
    if (operation.kind === 'reload-unit') return stored(node, { [operation.marker]: '' });
    const marker = operation.kind === 'stop-unit' ? null : { link: INVOCATION };
    return stored(node, { [`/run/systemd/units/invocation:${operation.unit}`]: marker });
  }
  switch (operation.kind) {
    case 'stop-unit':
      return operation.unit === KUBELET ? stopKubelet(node) : withLive(node, { containerd: { cri: undefined } });
    case 'start-unit':
    case 'restart-unit':
      return operation.unit === KUBELET ? startKubelet(node) : startContainerd(node);
    case 'reload-logind':
      return withLive(node, { logind: { seconds: node.next.logind.seconds } });
    case 'stop-pods': {
      const containers = node.containerd.containers.filter((layout) => layout === operation.except);
      return withLive(node, { containerd: { containers } });
    }
    case 'restamp-file':
      return stored(node, { [operation.path]: { ...itemOf(node.disk[operation.path]), changedAt: node.system.now } });
    case 'load-module':
      return stored(node, {
        [`/sys/module/${operation.module.replaceAll('-', '_')}/initstate`]: 'live\n',
        ...(operation.module === 'nf_conntrack' && { '/proc/sys/net/netfilter/nf_conntrack_max': '65536\n' }),
      });
    case 'unload-module':
      return stored(node, { [`/sys/module/${operation.module}/initstate`]: null });
    case 'set-module-option':
    case 'set-sysctl': {
      const paths = operation.except
        ? node.files.glob(operation.path).filter((path) => !operation.except.includes(path))
        : [operation.path];
      return stored(
        node,
        Object.fromEntries(paths.map((path) => [path, `${operation.value.replaceAll(' ', '\t')}\n`])),
      );
    }
    case 'swap-off': {
      const line = new RegExp(`^${operation.path.replaceAll(' ', '\\\\040')}\\s.*\n`, 'm');
      const off = stored(node, replacing('/proc/swaps', line, ''));
      const after = edited(withLive(off, { system: { swapIsOn: liveSwap(off.files).length > 0 } }), {});
      // systemd keeps trying a kubelet that exits.
      return after.system.kubelet.activeState === 'activating' ? startKubelet(after) : after;
    }
    case 'install-executable':
      return stored(node, { [operation.path]: { content: operation.sha256, mode: 0o755 } });
    case 'retire-executable':
    case 'delete-file':
      return stored(node, { [operation.path]: null });
    case 'regenerate-grub':
      return stored(node, { [GRUB_CFG]: grubConfig(node.files) });
    case 'set-kernelopts':
      return stored(node, { [BLS_ENV]: withGrubVariable(node.files.read(BLS_ENV), 'kernelopts', operation.value) });
    case 'reboot':
      return rebooted(node);
    default:
      return edited(node, rulesOf(operation).foreseen.files ?? {});
  }
}

/** A freshly booted node. With no options it is healthy, and on the systemd driver throughout. */
export function bootNode(options: NodeOptions = {}): Node {
  const { kubelet = '1.34.3', containerd = '1.7.24', systemd = 252, files = {}, pods = true, programs = {} } = options;
  const minor = parseVersion(kubelet)?.[1] ?? 0;
  const disk = { ...RUNTIME_PROGRAMS, ...kubeadmFiles(minor), ...files };
  const tree = fileTree(disk);
  const observation: Observation = {
    system: {
      systemdVersion: systemd,
      cgroupVersion: options.cgroupVersion ?? 2,
      swapIsOn: liveSwap(tree).length > 0,
      uptime: 0,
      now: 0,
      podCgroups: [],
      kubelet: stoppedService(KUBELET),
      containerd: stoppedService(CONTAINERD),
    },
    kubelet: { installed: { version: kubelet, minor }, healthy: false, skippedDirectives: [] },
    containerd: {
      installed: { version: parseVersion(containerd) ?? [0, 0, 0] },
      containers: [],
      started: {},
      skippedDirectives: [],
      socket: '/run/containerd/containerd.sock',
      stateDirectory: '/run/containerd',
    },
    logind: {},
    absent: [],
    questions: answering({ ...QUIET, ...clusterAnswers(), ...programs }),
  };
  const facts = withFiles(observation, tree);
  const node = {
    ...facts,
    disk,
    hasPods: pods,
    logind: { seconds: facts.next.logind.seconds, lockHolders: [], blockers: [] },
  };
  return startKubelet(startContainerd(node));
}

export function staged(node: Node, { files, actions }: Omit<Stage, 'undo'>, directories: string[] = []): Node {
  const written = files.map(({ target, after, afterKind, mode, owner }) => {
    const old = node.files.stat(target);
    if (afterKind) return [target, afterKind === 'link' ? { link: after } : { ...DIRECTORY, mode, owner }];
    return [target, after === null ? null : { content: after, mode: mode ?? old?.mode, owner: owner ?? old?.owner }];
  });
  const made = directories.map((path) => [path, DIRECTORY]);
  return actions.reduce(perform, edited(node, Object.fromEntries([...made, ...written])));
}

/** The node once a run has carried out `plan`. A trial that succeeds leaves what a boot of the new default does. */
export function applied(node: Node, { directories, files, state, actions, boot, reboot }: Plan): Node {
  const changed = staged(node, { files: [...files, ...(state ? [state] : [])], actions }, directories);
  const ready = boot ? staged(changed, boot) : changed;
  return reboot ? perform(ready, reboot) : ready;
}

/** The content of every file but the records that provision and the kubelet keep for themselves. */
export function configurationOf({ disk }: Node): Record<string, string> {
  const entries = Object.entries(disk).flatMap(([path, item]) => {
    const content = itemOf(item)?.content;
    return content === undefined || /^\/var\/lib\/provision\/|_state$/.test(path) ? [] : [[path, String(content)]];
  });
  return Object.fromEntries(entries);
}
