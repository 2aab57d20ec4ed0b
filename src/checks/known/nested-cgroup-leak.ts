import { CGROUP_ROOT, cgroupsOfInit, hasController } from '../../facts/kernel/cgroups.ts';
import { lastLogged } from '../../facts/services.ts';
import { CONTAINERD, KUBELET } from '../../model/daemons.ts';
import { check } from '../check.ts';

const NO_SUCH_DEVICE = 'cgroup.procs: no such device';

export const nestedCgroupLeak = check(
  {
    id: 'nested-cgroup-leak',
    severity: 'error',
    when: 'doctor',
    summary:
      "A node in a container on cgroup v1 sees its host's root of the `rdma` or `misc` hierarchy. It is a warning until a container has failed over it.",
  },
  (facts) => {
    const { system, files } = facts;
    if (system.cgroupVersion === 2 || !files.stat('/run/systemd/container')) return [];
    const cgroups = cgroupsOfInit(facts);
    // In a cgroup namespace of its own, every hierarchy reads as the root.
    const nested = !/^\/(?:init\.scope)?$/.test(cgroups.get('memory') ?? '/');
    const leaked = ['rdma', 'misc'].filter((name) => nested && cgroups.get(name) === '/' && hasController(facts, name));
    if (leaked.length === 0) return [];
    const said = [KUBELET, CONTAINERD].map((unit) => lastLogged(facts, unit, NO_SUCH_DEVICE)).find(Boolean);
    return [
      {
        severity: said ? 'error' : 'warning',
        message: `This node runs in a container, and sees its host's root of the ${leaked.join(' and ')} cgroups. Containers ${said ? 'fail' : 'can fail'} to start now and then.`,
        evidence: [
          `process 1 is in ${cgroups.get('memory')} for memory, and in / for ${leaked.join(' and ')}`,
          ...(said ? [`the log says: ${said}`] : []),
        ],
        remedy: 'Move the host to cgroup v2, or use a node image of kind 0.13 or later, which unmounts them.',
        source: { file: `${CGROUP_ROOT}/${leaked[0]}` },
        explainsWords: [NO_SUCH_DEVICE],
      },
    ];
  },
);
