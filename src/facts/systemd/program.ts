// The binary that a daemon's unit would start.
import { posix } from 'node:path';
import { parseVersion, type Version } from '../../formats/version.ts';
import { Refusal } from '../../model/finding.ts';
import type { Entry } from '../file-tree.ts';
import type { Look } from '../look.ts';
import type { Answer } from '../reader.ts';
import { identityOfProgram } from '../recorded-answers.ts';
import { daemonCommand } from './command.ts';
import { complaintIn } from './service.ts';
import { resolveUnit } from './unit.ts';

/** Both are written in Go, where threads and garbage collection would be a third of so short a run. */
const BRIEFLY = ['env', 'GOGC=off', 'GOMAXPROCS=1'];

export interface Program {
  path: string;
  /** The unit's arguments. */
  arguments: string[];
  inode: string;
  /** Runs it, or recalls the answer if neither the binary nor `inputs` have changed. */
  ask(words: string[], inputs?: string): Promise<Answer>;
  /** For an answer that has turned out to depend on more than `inputs`. */
  forget(words: string[], inputs: string): void;
}

const SMALLEST_DAEMON_BYTES = 2 ** 20;

/** What a script or a launcher starts can be replaced while it stays the same itself. */
function isTheDaemonItself({ path, link = path, size = 0 }: Entry, daemon: string): boolean {
  return size >= SMALLEST_DAEMON_BYTES && posix.basename(link).startsWith(daemon);
}

export function findProgram({ reader, nodeFiles, answers }: Look, daemon: string): Promise<Program> {
  return nodeFiles.resolve((files) => {
    const { program, arguments: words, source } = daemonCommand(files, resolveUnit(files, `${daemon}.service`), daemon);
    const places = program.includes('/') ? [''] : ['/usr/local/sbin/', '/usr/local/bin/', '/usr/sbin/', '/usr/bin/'];
    const [entry] = places.flatMap((place) => files.stat(place + program) ?? []);
    if (entry?.kind !== 'file') {
      const remedy = 'Install it first: provision installs no packages.';
      throw new Refusal('daemon-missing', { message: `${program} is not installed.`, remedy, source });
    }
    const identity = identityOfProgram(files, entry.path);
    const command = (asked: string[]): string[] => [...BRIEFLY, entry.path, ...asked];
    const question = (asked: string[], inputs = ''): string[] => [`${identity} ${inputs}`, ...command(asked)];
    return {
      path: entry.path,
      arguments: words.map(({ text }) => text),
      inode: entry.identity,
      ask(asked, inputs) {
        const start = (): Promise<Answer> => reader.ask(...command(asked));
        const whole = question(asked, inputs);
        return isTheDaemonItself(entry, daemon) ? answers.recallOr(whole, start) : reader.once(whole, start);
      },
      forget: (asked, inputs) => answers.forget(question(asked, inputs)),
    };
  });
}

export function versionIn({ ok, text }: Answer, { path }: Program): Version {
  const version = ok ? parseVersion(text) : undefined;
  if (version) return version;
  const message = `\`${path} --version\` failed: ${complaintIn(text)}`;
  throw new Refusal('daemon-broken', { message, remedy: 'Install it again.', source: { file: path } });
}
