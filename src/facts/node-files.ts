import { Refusal } from '../model/finding.ts';
import { remember } from '../util/remember.ts';
import { describe, type Lookup } from './describe.ts';
import { type Entry, type FileSource, FileTree, type Query } from './file-tree.ts';
import { type Answer, answerIn, type Questions, type Reader } from './reader.ts';

export const MAX_ROUNDS = 64;
/** The node's shell takes time by the square of a request's paths. */
const PATHS_PER_REQUEST = 250;

type Unasked = Map<string, () => Promise<Answer>>;

/** What one round of a function has missed. */
class Misses {
  readonly files = new Map<string, Set<Query>>();
  readonly questions: Unasked = new Map();
  readonly dryRuns: Unasked = new Map();
  /** Nothing would fetch a later miss, so it would read as absent for good. */
  roundIsOver = false;

  get none(): boolean {
    return this.files.size + this.questions.size + this.dryRuns.size === 0;
  }

  file(query: Query, path: string): void {
    this.refuseIfOver(path);
    remember(this.files, path, () => new Set<Query>()).add(query);
  }

  /** Only the program is named, since its arguments can be secret. */
  question(among: 'questions' | 'dryRuns', words: string[], ask: () => Promise<Answer>): void {
    this.refuseIfOver(`the answer of ${words[0]}`);
    this[among].set(JSON.stringify(words), ask);
  }

  private refuseIfOver(what: string): void {
    if (this.roundIsOver) throw new Error(`${what} was never read, and these facts can no longer fetch it`);
  }
}

/** The files of one node at one time. Each is fetched once, when a rule first asks for it. */
export class NodeFiles {
  private readonly entries = new Map<string, Entry | null>();
  private readonly listings = new Map<string, string[]>();
  private readonly fetches = new Map<string, Promise<void>>();
  private readonly answers = new Map<string, Answer>();
  /** That of the last round, if it missed no file and none has come since. What was worked out from it still holds. */
  private complete: FileTree | undefined;

  constructor(private readonly reader: Reader) {}

  /** Runs a pure function, fetches the files that it missed, all at once, and repeats until it misses none. */
  async resolve<T>(compute: (files: FileTree, questions: Questions) => T): Promise<T> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const missed = new Misses();
      const files = this.treeFor(missed);
      try {
        const result = compute(files, this.questions(missed));
        if (missed.none) return result;
      } catch (cause) {
        // A verdict that was reached without all the files means nothing.
        if (missed.none) throw cause;
      } finally {
        missed.roundIsOver = true;
        this.complete = missed.files.size === 0 ? files : undefined;
      }
      for (const queries of missed.files.values()) if (queries.size > 1) queries.delete('stat');
      const due = missed.files.size + missed.questions.size > 0 ? missed.questions : missed.dryRuns;
      if (due === missed.dryRuns) this.reader.options.onDryRun?.();
      await Promise.all([
        this.fetch([...missed.files].flatMap(([path, queries]) => [...queries].map((query) => ({ query, path })))),
        ...[...due].map(async ([key, ask]) => void this.answers.set(key, await ask())),
      ]);
    }
    const message = `The configuration's directories or imports nest more than ${MAX_ROUNDS} deep.`;
    throw new Refusal('nesting-too-deep', { message, remedy: 'Flatten them.' });
  }

  /** The content of a file, if a rule has asked for it. */
  contentIfRead(path: string): string | undefined {
    return this.entries.get(path)?.bytes?.toString();
  }

  private treeFor(missed: Misses): FileTree {
    const source: FileSource = {
      entries: this.entries,
      listings: this.listings,
      miss: (query, path) => missed.file(query, path),
    };
    return this.complete?.withSource(source) ?? new FileTree(source);
  }

  private questions(missed: Misses): Questions {
    const recall = (among: 'questions' | 'dryRuns', words: string[], ask: () => Promise<Answer>): Answer => {
      const answer = this.answers.get(JSON.stringify(words));
      if (!answer) missed.question(among, words, ask);
      return answer ?? { ok: false, text: '' };
    };
    const calling = (words: string[]) => async (): Promise<Answer> => answerIn(await this.reader.call(...words));
    return {
      ask: (...words) => recall('questions', words, () => this.reader.ask(...words)),
      call: (...words) => recall('questions', words, calling(words)),
      dryRun: (...words) => recall('dryRuns', words, calling(words)),
    };
  }

  /** Those that no other rule has asked for yet go to the node together. */
  private fetch(lookups: Lookup[]): Promise<unknown> {
    const underWay = ({ query, path }: Lookup): Promise<void> | undefined =>
      this.fetches.get(`${query} ${path}`) ?? (query === 'stat' ? this.fetches.get(`read ${path}`) : undefined);
    const fresh = lookups.filter((lookup) => !underWay(lookup));
    while (fresh.length > 0) {
      const batch = fresh.splice(0, PATHS_PER_REQUEST);
      const together = describe(this.reader, batch);
      for (const lookup of batch) {
        // One path that cannot be read must fail only the rules that need it.
        const found = together.catch((cause) =>
          cause instanceof Refusal ? describe(this.reader, [lookup]) : together,
        );
        this.fetches.set(
          `${lookup.query} ${lookup.path}`,
          found.then((entries) => this.keep(lookup, entries)),
        );
      }
    }
    return Promise.all(lookups.map(underWay));
  }

  private keep({ query, path }: Lookup, found: Map<string, Entry>): void {
    this.complete = undefined;
    const children = query === 'list' && found.has(path) ? entriesOf(path, [...found.keys()]) : [];
    for (const name of [path, ...children]) {
      const entry = found.get(name) ?? null;
      // It has appeared between the reading of contents and that of statuses.
      const tooNew = name === path && query === 'read' && entry?.kind === 'file' && !entry.bytes;
      const known = this.entries.get(name);
      const knowsMore = entry && (known?.bytes || (known?.linkText !== undefined && entry.linkText === undefined));
      if (!knowsMore) this.entries.set(name, tooNew ? null : entry);
    }
    if (query === 'list') this.listings.set(path, children);
  }
}

function entriesOf(directory: string, paths: string[]): string[] {
  const prefix = directory.replace(/\/?$/, '/');
  return paths.filter((path) => path.startsWith(prefix) && /^(?!\.\.?$)[^/]+$/.test(path.slice(prefix.length)));
}
