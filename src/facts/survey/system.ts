// The versions, the cgroups, and whether the daemons run.

import { formatSeconds } from '../../formats/duration.ts';
import { parseEnvironmentFile } from '../../formats/environment-file.ts';
import { CONTAINERD, KUBELET } from '../../model/daemons.ts';
import type { Json } from '../../util/json.ts';
import { type Facts, hasParts, type MachineFacts, nodeServicesOf } from '../facts.ts';
import { hasController } from '../kernel/cgroups.ts';
import { valuesOf } from '../origins/trace.ts';
import { PARTS } from '../parts.ts';
import { readLogindDelay, readSwap, readUnit } from '../readings.ts';
import type { Sighting } from './sighting.ts';
import { fact } from './sighting.ts';

const CONTROLLERS = ['cpu', 'cpuset', 'hugetlb', 'memory', 'pids'];

function kubeletState({ kubelet, next }: Facts): string {
  if (next.kubelet.awaitingJoin) return 'awaiting its join';
  return kubelet.healthy ? 'running' : 'down';
}

function daemonSightings(facts: Facts): Sighting[] {
  const { kubelet, containerd } = facts;
  return [
    fact('kubelet.version', kubelet.installed.version),
    fact('kubelet.state', kubeletState(facts)),
    fact('containerd.version', containerd.installed.version.join('.')),
    fact('containerd.state', containerd.cri ? 'running' : 'down'),
  ];
}

function logindSighting(facts: MachineFacts): Sighting {
  const reading = readLogindDelay(facts);
  const { live, evidence, next } = valuesOf(reading, formatSeconds);
  return { ...reading, live: { value: live, evidence }, next };
}

export function systemSightings(facts: MachineFacts): Sighting[] {
  const { files, questions, system } = facts;
  const answer = (pattern: RegExp, ...words: [string, ...string[]]): Json => {
    const { ok, text } = questions.ask(...words);
    return (ok && pattern.exec(text)?.[1]) || null;
  };
  const release = parseEnvironmentFile(files.read('/etc/os-release') ?? '');
  return [
    ...(hasParts(facts, PARTS) ? daemonSightings(facts) : []),
    fact('runc.version', answer(/^runc version (\S+)/, 'runc', '--version')),
    fact('kernel.version', answer(/^(\S+)/, 'uname', '-r')),
    fact('kernel.architecture', answer(/^(\S+)/, 'uname', '-m')),
    fact('os.version', release.find(({ name }) => name === 'PRETTY_NAME')?.value ?? null),
    fact('systemd.version', system.systemdVersion),
    fact('cgroup.version', system.cgroupVersion),
    fact('cgroup.controllers', CONTROLLERS.filter((name) => hasController(facts, name)).join(' ')),
    ...(hasParts(facts, PARTS) ? [KUBELET, CONTAINERD] : nodeServicesOf(facts)).map((unit) => {
      const { path, next, source } = readUnit(unit, facts);
      return fact(path.join('.'), next, source);
    }),
    { ...readSwap(facts), isFact: true },
    logindSighting(facts),
  ];
}
