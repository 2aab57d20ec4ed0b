// Starting a large binary is most of what a look at a node costs it. A run records what each has said, for later looks.
import { digestOf } from '../util/digest.ts';
import type { FileTree } from './file-tree.ts';
import type { Answer, Reader } from './reader.ts';
import { resolveRecords } from './records.ts';

/** It changes whenever a package brings or takes a shared library. */
export const LIBRARY_CACHE = '/etc/ld.so.cache';

/** Differs once the program is replaced, since nobody can set a ctime back. The size is for images with fixed times. */
export function identityOfProgram(files: FileTree, path: string): string {
  const entries = [path, LIBRARY_CACHE].map((one) => files.stat(one));
  return entries.map((entry) => `${entry?.identity} ${entry?.changedAt} ${entry?.size}`).join(' ');
}

/** Of one look at a node. A `question` has all that its answer depends on. */
export class RecordedAnswers {
  /** For the next record, by the digest of each question. */
  readonly given: Record<string, string> = {};
  private readonly trusted: Record<string, unknown>;

  constructor(
    private readonly reader: Reader,
    files: FileTree,
  ) {
    this.trusted = (reader.options.trustsRecordedAnswers && resolveRecords(files).started?.answers) || {};
  }

  /** A failure is never recorded. */
  async recallOr(question: string[], ask: () => Promise<Answer>): Promise<Answer> {
    const key = keyOf(question);
    const text = this.trusted[key];
    const answer = typeof text === 'string' ? { ok: true, text } : await this.reader.once(question, ask);
    if (answer.ok) this.given[key] = answer.text;
    return answer;
  }

  forget(question: string[]): void {
    delete this.given[keyOf(question)];
    this.reader.forget(question);
  }
}

const keyOf = (question: string[]): string => digestOf(JSON.stringify(question));
