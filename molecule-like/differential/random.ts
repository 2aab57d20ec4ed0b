import { createHash } from 'node:crypto';

/** The same draws for the same seed, on any machine. */
export class Random {
  private draws = 0;

  constructor(private readonly seed: string) {}

  private next(): number {
    return (
      createHash('sha256')
        .update(`${this.seed} ${this.draws++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.next() * choices.length)] as T;
  }

  /** One of `unusual` with this probability, and otherwise `usual`. */
  rarely<T>(probability: number, unusual: readonly T[], usual: T): T {
    return this.chance(probability) ? this.pick(unusual) : usual;
  }

  times<T>(least: number, most: number, make: () => T): T[] {
    return Array.from({ length: least + Math.floor(this.next() * (most - least + 1)) }, make);
  }

  /** Each choice at most once, in any order. */
  some<T>(least: number, most: number, choices: readonly T[]): T[] {
    const left = [...choices];
    return this.times(least, most, () => left.splice(Math.floor(this.next() * left.length), 1)).flat();
  }
}
