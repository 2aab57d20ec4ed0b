// Which hosts change next. No I/O.
import type { Host, Quota } from '../model/spec.ts';

export type Member = Pick<Host, 'name' | 'rollout'> & { controlPlane?: boolean };

export class Batches {
  private readonly sizes = new Map<string, number>();

  /** `all` are the hosts that the command is for, with changes or without. */
  constructor(all: Member[]) {
    for (const { rollout } of all) {
      for (const key of ['canary', 'batch'] as const) {
        const scope = `${key} ${rollout[key].layer}`;
        this.sizes.set(scope, (this.sizes.get(scope) ?? 0) + 1);
      }
    }
  }

  /** The most hosts in a batch that has this one. */
  limitOf({ rollout, controlPlane }: Member): number {
    return controlPlane ? 1 : this.count('batch', rollout.batch);
  }

  /** Never empty while a host waits. `changed` are those that have succeeded, so a canary that fails is followed by another. */
  next<T extends Member>(waiting: T[], changed: Member[]): T[] {
    const workers = waiting.filter((host) => !host.controlPlane);
    const queue = workers.length > 0 ? workers : waiting;
    const canaries = this.canariesAmong(queue, changed);
    const batch: T[] = [];
    let room = Infinity;
    for (const host of canaries.length > 0 ? canaries : queue) {
      if (batch.length >= Math.min(room, this.limitOf(host))) continue;
      room = Math.min(room, this.limitOf(host));
      batch.push(host);
    }
    return batch;
  }

  /** The first hosts of each layer, as many as it still lacks. */
  private canariesAmong<T extends Member>(queue: T[], changed: Member[]): T[] {
    const taken = new Map<string, number>();
    const canaries: T[] = [];
    for (const { rollout } of changed) taken.set(rollout.canary.layer, (taken.get(rollout.canary.layer) ?? 0) + 1);
    for (const host of queue) {
      const { canary } = host.rollout;
      const before = taken.get(canary.layer) ?? 0;
      if (before < this.count('canary', canary)) canaries.push(host);
      taken.set(canary.layer, before + 1);
    }
    return canaries;
  }

  private count(key: 'canary' | 'batch', { amount, layer }: Quota): number {
    if (typeof amount === 'number') return amount;
    return Math.max(1, Math.floor((Number.parseInt(amount, 10) * (this.sizes.get(`${key} ${layer}`) ?? 0)) / 100));
  }
}
