import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import { Refusal } from '../model/finding.ts';
import { remember } from '../model/remember.ts';
import { type Entry, FileTree, MAX_FILE_BYTES, type Query } from './file-tree.ts';
import { type Answer, answerIn, type Questions, type Reader } from './reader.ts';

const FIELDS_PER_ENTRY = 5;
const MAX_ROUNDS = 64;

/** The files of one node at one time. Each is fetched once, when a rule first asks for it. */
export class NodeFiles {
  private readonly entries = new Map<string, Entry | null>();
  private readonly listings = new Map<string, string[]>();
  private readonly fetches = new Map<string, Promise<void>>();
  private readonly answers = new Map<string, Answer>();
  private readonly separator = randomBytes(12).toString('hex');

  constructor(private readonly reader: Reader) {}

  /** Runs a pure function, fetches the files that it missed, all at once, and repeats until it misses none. */
  async resolve<T>(compute: (files: FileTree, questions: Questions) => T): Promise<T> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const missed = new Map<string, Set<Query>>();
      const miss = (query: Query, path: string): void => void missed.set(path, new Set(missed.get(path)).add(query));
      const unasked = new Map<string, () => Promise<Answer>>();
      const complete = (): boolean => missed.size + unasked.size === 0;
      try {
        const files = new FileTree({ entries: this.entries, listings: this.listings, miss });
        const result = compute(files, this.questions(unasked));
        if (complete()) return result;
      } catch (cause) {
        // A verdict that was reached without all the files means nothing.
        if (complete()) throw cause;
      }
      for (const queries of missed.values()) if (queries.size > 1) queries.delete('stat');
      await Promise.all([
        ...[...missed].flatMap(([path, queries]) => [...queries].map((query) => this.fetch(query, path))),
        ...[...unasked].map(async ([key, ask]) => void this.answers.set(key, await ask())),
      ]);
    }
    const message = `The configuration's directories or imports nest more than ${MAX_ROUNDS} deep.`;
    throw new Refusal('nesting-too-deep', { message, remedy: 'Flatten them.' });
  }

  private questions(unasked: Map<string, () => Promise<Answer>>): Questions {
    const recall = (words: string[], ask: () => Promise<Answer>): Answer => {
      const key = JSON.stringify(words);
      if (!this.answers.has(key)) unasked.set(key, ask);
      return this.answers.get(key) ?? { ok: false, text: '' };
    };
    return {
      ask: (...words) => recall(words, () => this.reader.ask(...words)),
      call: (...words) => recall(words, async () => answerIn(await this.reader.call(...words))),
    };
  }

  private fetch(query: Query, path: string): Promise<void> {
    const reading = query === 'stat' && this.fetches.get(`read ${path}`);
    if (reading) return reading;
    return remember(this.fetches, `${query} ${path}`, () => this.describe(query, path));
  }

  private async describe(query: Query, path: string): Promise<void> {
    const limit = `${query === 'stat' ? 0 : MAX_FILE_BYTES + 1}`;
    const reply = await this.reader.call(
      query === 'list' ? 'describe_directory' : 'describe',
      this.separator,
      limit,
      path,
    );
    if (reply.code !== 0) {
      const message = `Cannot read ${path}: ${reply.stderr}`;
      throw new Refusal('file-unreadable', { message, remedy: 'Mend that, or try again if it was just changing.' });
    }
    const hasContent = (name: string): boolean => query === 'read' || (query === 'list' && /\.(conf|toml)$/.test(name));
    const found = parseEntries(reply.stdout, this.separator, hasContent);
    for (const entry of found) if (!this.entries.get(entry.path)?.bytes) this.entries.set(entry.path, entry);
    if (!found.some((entry) => entry.path === path)) this.entries.set(path, null);
    if (query === 'list')
      this.listings.set(
        path,
        found.map((entry) => entry.path).filter((name) => name !== path),
      );
  }
}

function parseEntries(output: Buffer, separator: string, hasContent: (path: string) => boolean): Entry[] {
  // latin1 maps bytes to characters one to one, so content survives the split.
  const fields = output
    .toString('latin1')
    .split(separator)
    .map((field) => Buffer.from(field, 'latin1'));
  const entries: Entry[] = [];
  for (let at = 0; at + FIELDS_PER_ENTRY < fields.length; at += FIELDS_PER_ENTRY) {
    const [path = '', link, linkChangedAt, status = ''] = fields.slice(at, at + 4).map(String);
    const [rawMode = '0', uid, gid, changedAt = 0, identity = ''] = status.split(' ');
    const mode = Number.parseInt(rawMode, 16);
    const format = mode & constants.S_IFMT;
    const kind = format === constants.S_IFREG ? 'file' : format === constants.S_IFDIR ? 'directory' : 'other';
    entries.push({
      path,
      kind: status === '' ? 'dangling' : kind,
      link: link || undefined,
      mode: mode & 0o7777,
      owner: `${uid}:${gid}`,
      changedAt: Math.max(Number(changedAt), Number(linkChangedAt)),
      identity,
      bytes: kind === 'file' && hasContent(path) ? fields[at + 4] : undefined,
    });
  }
  return entries;
}
