// The results of a campaign, kept so that it can be resumed. They count only for one tree of src/ and templates/.
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE } from '../lab/machine.ts';

const ROOT = join(import.meta.dirname, '..', '..');

export interface Result {
  series: string;
  trial: string;
  fault: string;
  end: string;
}

function treeDigest(): string {
  const hash = createHash('sha256');
  const paths = ['src', 'templates'].flatMap((top) =>
    readdirSync(join(ROOT, top), { recursive: true, encoding: 'utf8' }).map((path) => join(top, path)),
  );
  for (const path of paths.sort().filter((one) => statSync(join(ROOT, one)).isFile()))
    hash.update(`${path}\0`).update(readFileSync(join(ROOT, path)));
  return hash.digest('hex').slice(0, 12);
}

export class Ledger {
  readonly tree = treeDigest();
  readonly file = join(CACHE, `faults-${this.tree}.jsonl`);
  private readonly results: Result[] = existsSync(this.file)
    ? (readFileSync(this.file, 'utf8')
        .match(/.+/g)
        ?.map((line) => JSON.parse(line)) ?? [])
    : [];

  of(series: string): Result[] {
    return this.results.filter((result) => result.series === series);
  }

  /** A trial is made once, so a failure stays on the record. */
  has(series: string, trial: string): boolean {
    return this.of(series).some((result) => result.trial === trial);
  }

  add(result: Result): void {
    this.results.push(result);
    mkdirSync(CACHE, { recursive: true });
    appendFileSync(this.file, `${JSON.stringify(result)}\n`);
  }
}
