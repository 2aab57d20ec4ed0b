import type { JsonObject, Scalar } from './json.ts';

export type CgroupDriver = 'systemd' | 'cgroupfs';

/** Section, then directive. */
export type UnitSpec = Record<string, Record<string, Scalar | Scalar[]>>;

/** What the inventory declares for one node. What is absent is not managed. */
export interface Spec {
  cgroup?: { driver?: CgroupDriver | 'match-runtime' };
  kubelet?: { config?: JsonObject; flags?: Record<string, Scalar>; unit?: UnitSpec };
}

export interface SshTarget {
  host: string;
  port: number;
  user: string;
  identityFile?: string;
  knownHostsFile?: string;
  hostKeyChecking: 'strict' | 'accept-new';
  sudo: boolean;
}

/** In milliseconds. */
export interface Timeouts {
  connect: number;
  verify: number;
}

export interface Host {
  name: string;
  groups: string[];
  ssh: SshTarget;
  timeouts: Timeouts;
  spec: Spec;
}

export interface Inventory {
  name: string;
  hosts: Host[];
}
