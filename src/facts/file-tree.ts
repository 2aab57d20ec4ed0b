import { posix } from 'node:path';
import { globToRegExp } from '../formats/glob.ts';
import type { Content } from '../model/content.ts';
import { Refusal } from '../model/finding.ts';
import { STATE_DIRECTORY } from '../model/state.ts';
import { compareBytes } from '../util/drop-in-order.ts';
import { remember } from '../util/remember.ts';

const MAX_LINKS = 40;
export const MAX_FILE_BYTES = 2 ** 20;
/** For a run's record and its undo script, which name every file of the run several times. */
export const MAX_RECORD_BYTES = 2 ** 24;

/** Each rule reads a file again, and a text that is the same object is quick to look up. */
const texts = new WeakMap<Buffer, string>();

export function sizeLimitOf(path: string): number {
  return path.startsWith(`${STATE_DIRECTORY}/runs/`) ? MAX_RECORD_BYTES : MAX_FILE_BYTES;
}

export interface Entry {
  path: string;
  /** Of what the path names, through any link. */
  kind: 'file' | 'directory' | 'other' | 'dangling';
  /** For a symbolic link, where it finally leads. */
  link?: string;
  /** Its target as that is written. It comes with a read. */
  linkText?: string;
  mode: number;
  owner: string;
  /** The later ctime of the link and its target, in seconds. Unlike mtime, no tool can set it back. */
  changedAt: number;
  /** Device and inode. */
  identity: string;
  /** How many hard links it has. */
  names?: number;
  size?: number;
  bytes?: Buffer;
}

export type Query = 'stat' | 'read' | 'list';

export type Attributes = Partial<Pick<Entry, 'mode' | 'owner'>>;

export interface FileSource {
  /** Null for a path that does not exist; undefined for one that has not been looked at. */
  entries: ReadonlyMap<string, Entry | null>;
  listings: ReadonlyMap<string, string[]>;
  /** Told of each question that the maps cannot answer. */
  miss(query: Query, path: string): void;
}

/**
 * A node's files as a value, so that the rules of precedence can be pure functions: the same function tells what
 * a program reads now and, over `with(…)`, what it would read after a plan. `NodeFiles` fetches what they ask for.
 */
export class FileTree {
  private planned: Map<string, string[]> | undefined;

  constructor(
    private readonly source: FileSource,
    /** By place, so that a planned file shows under each of its names. */
    private readonly overlay: ReadonlyMap<string, Content | null> = new Map(),
    /** The overlay adds or removes a link, so the node's own answers on where a path leads no longer hold. */
    private readonly relinked = false,
    /** What `placeOf` gives. Trees that are not relinked all agree on it. */
    private readonly places = new Map<string, string>(),
    private readonly results = new Map<string, unknown>(),
  ) {}

  /** For a rule that many others build on. Its result must not be changed. */
  once<T>(name: string, rule: () => T): T {
    return remember(this.results, name, rule) as T;
  }

  /** The same files, with all that has been worked out from them. Only for a tree that has missed nothing. */
  withSource(source: FileSource): FileTree {
    return new FileTree(source, this.overlay, this.relinked, new Map(this.places), new Map(this.results));
  }

  /** Like the other queries, it takes what has not been fetched yet for absent. The caller is then run again. */
  stat(path: string): Entry | undefined {
    if (this.overlay.size === 0) return this.onNode(path);
    const own = this.ownEntry(path);
    const real = this.realPath(path);
    const plannedHere = this.overlay.get(this.placeOf(path));
    if (plannedHere === null) return undefined;
    // What a plan writes is newer than every process.
    const written = { path, mode: 0, owner: '', identity: '', changedAt: Infinity };
    if (plannedHere?.kind === 'link') {
      const target = real === this.placeOf(path) ? undefined : this.stat(real);
      const link = { path, link: real, linkText: plannedHere.text, changedAt: Infinity };
      return { ...written, kind: 'dangling', ...target, ...link };
    }
    const entry = plannedHere && own?.link ? undefined : own;
    const planned = this.overlay.get(real);
    if (planned === null) return entry && { ...entry, kind: 'dangling', bytes: undefined };
    if (planned) {
      const base = { ...written, ...entry, path, changedAt: Infinity };
      const { kind, text, mode = base.mode, owner = base.owner } = planned;
      const bytes = kind ? undefined : Buffer.from(text);
      return { ...base, kind: kind === 'directory' ? kind : 'file', mode, owner, bytes };
    }
    if (entry) return entry.path === path ? entry : { ...entry, path };
    return this.plannedChildren(path).length > 0 ? { ...written, kind: 'directory' } : undefined;
  }

  /** The one name of a path that has no link in it, whether or not the file exists. */
  realPath(path: string, links = 0): string {
    if (!this.relinked) return this.onNode(path)?.link ?? this.placeOf(path);
    const place = this.placeOf(path, links);
    const [link, planned] = [this.entryAt(place)?.link, this.overlay.get(place)];
    if (links > MAX_LINKS) return place;
    if (planned?.kind === 'link') return this.realPath(absolute(planned.text, posix.dirname(place)), links + 1);
    return link && link !== place && planned === undefined ? this.realPath(link, links + 1) : place;
  }

  /** What stands at `path` itself. Undefined for what no plan can put back: a device, a socket or a pipe. */
  contentAt(path: string): Content | null | undefined {
    const entry = this.stat(path);
    if (!entry) return null;
    const { kind, link, linkText, mode, owner } = entry;
    if (link && linkText === undefined) this.source.miss('read', this.relinked ? this.placeOf(path) : path);
    if (link) return { kind: 'link', text: linkText ?? '' };
    if (kind === 'directory') return { kind, text: '', mode, owner };
    return kind === 'file' ? { text: this.read(path) ?? '', mode, owner } : undefined;
  }

  /** The content of a regular file. */
  read(path: string): string | undefined {
    const asked = this.relinked ? this.realPath(path) : path;
    if (!this.source.entries.has(asked)) this.source.miss('read', asked);
    const entry = this.stat(asked);
    if (entry?.kind !== 'file') return undefined;
    if (!entry.bytes) return void this.source.miss('read', asked);
    if (entry.bytes.length > sizeLimitOf(path)) {
      const message = `${path} is larger than ${sizeLimitOf(path) / 2 ** 20} MiB, which no configuration file should be.`;
      throw new Refusal('file-too-large', { message, remedy: 'Move it away.', source: { file: path } });
    }
    const { bytes } = entry;
    return remember(texts, bytes, () => bytes.toString());
  }

  /** A link to /dev/null, which is how a unit or a file is turned off. */
  isMasked(path: string): boolean {
    return this.stat(path)?.link === '/dev/null';
  }

  /** A directory's entries in byte order, hidden ones included. */
  list(directory: string): Entry[] {
    const asked = this.relinked ? this.realPath(directory) : directory;
    const known = this.source.listings.get(asked);
    if (!known) this.source.miss('list', asked);
    const names = asked === directory ? known : known?.map((path) => posix.join(directory, posix.basename(path)));
    const planned = this.plannedChildren(directory);
    if (!names?.length && planned.length === 0) return [];
    return [...new Set([...(names ?? []), ...planned])].sort(compareBytes).flatMap((path) => this.stat(path) ?? []);
  }

  glob(pattern: string): string[] {
    if (!/[*?[]/.test(pattern)) return this.stat(pattern) ? [pattern] : [];
    const parent = posix.dirname(pattern);
    const name = globToRegExp(posix.basename(pattern));
    return (/[*?[]/.test(parent) ? this.glob(parent) : [parent])
      .flatMap((directory) => this.list(directory))
      .map((entry) => entry.path)
      .filter((path) => name.test(posix.basename(path)));
  }

  /** The tree with one file written, or for null, removed. A link to it stays, and is followed. */
  with(path: string, text: string | null, { mode, owner }: Attributes = {}): FileTree {
    return this.withContent(this.realPath(path), text === null ? null : { text, mode, owner });
  }

  /** The tree with `content` at `path` itself, in place of whatever is there. */
  withContent(path: string, content: Content | null): FileTree {
    const relinked = this.relinked || content?.kind === 'link' || this.ownEntry(path)?.link !== undefined;
    return new FileTree(this.source, new Map(this.overlay).set(this.placeOf(path), content), relinked, this.places);
  }

  private onNode(path: string): Entry | undefined {
    const entry = this.source.entries.get(path);
    if (entry === undefined) this.source.miss('stat', path);
    return entry ?? undefined;
  }

  /** `path` with the links among its directories followed. */
  private placeOf(path: string, links = 0): string {
    const known = this.relinked ? undefined : this.places.get(path);
    if (known) return known;
    const parent = posix.dirname(path);
    const place = parent === path ? path : posix.join(this.realPath(parent, links), posix.basename(path));
    if (!this.relinked) this.places.set(path, place);
    return place;
  }

  /** What the node has now where `path` would lead. */
  private ownEntry(path: string): Entry | undefined {
    return this.relinked ? this.entryAt(this.placeOf(path)) : this.onNode(path);
  }

  private entryAt(place: string): Entry | undefined {
    const parent = posix.dirname(place);
    const wasBehindLink = this.overlay.has(parent) && this.onNode(parent)?.link !== undefined;
    return wasBehindLink ? undefined : this.onNode(place);
  }

  private plannedChildren(directory: string): string[] {
    if (this.overlay.size === 0) return [];
    this.planned ??= namesByDirectory([...this.overlay].flatMap(([path, content]) => (content ? [path] : [])));
    return this.planned.get(this.realPath(directory))?.map((name) => posix.join(directory, name)) ?? [];
  }
}

/** For each directory above `paths`, its entries that lead to them. */
function namesByDirectory(paths: string[]): Map<string, string[]> {
  const names = new Map<string, string[]>();
  for (let path of paths) {
    for (let parent = posix.dirname(path); parent !== path; parent = posix.dirname(path)) {
      remember(names, parent, (): string[] => []).push(posix.basename(path));
      path = parent;
    }
  }
  return names;
}

/** A path as a program with `directory` as its working directory would open it. */
export function absolute(path: string, directory = '/'): string {
  return posix.resolve('/', directory, path);
}
