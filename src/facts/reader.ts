import type { Reply, Shell } from '../transport/shell.ts';
import { remember } from '../util/remember.ts';
import { shellLibrary } from '../util/templates.ts';

const PROGRAM_TIMEOUT_SECONDS = 30;

export interface Answer {
  ok: boolean;
  timedOut?: true;
  /** Its output, or for a failure, its complaint. */
  text: string;
}

export function answerIn({ code, stdout, stderr }: Reply): Answer {
  return code === 0 ? { ok: true, text: stdout.toString() } : { ok: false, text: `${stderr}\n${stdout}`.trim() };
}

/** `Reader` for pure functions. Like a file, an answer that is missing is fetched, and the function runs again. */
export interface Questions {
  ask(...words: string[]): Answer;
  call(...words: string[]): Answer;
  /** Like `call`, for the kubelet's dry run. It is made only once nothing else is missing, so only on the real input. */
  dryRun(...words: string[]): Answer;
}

/** Its keys are the shells that have the library. */
const sensitiveContents = new WeakMap<Shell, Set<string>>();

/** Of the sensitive files that any reader on this shell has come across. */
export function sensitiveContentsOn(shell: Shell): string[] {
  return [...(sensitiveContents.get(shell) ?? [])];
}

export interface ReaderOptions {
  onDryRun?(): void;
  /** Take a daemon's binary at the word that a run has recorded. Nothing that writes or diagnoses does that. */
  trustsRecordedAnswers?: boolean;
}

/** The read-only view of a host that fact readers get. */
export class Reader {
  private readonly remembered = new Map<string, Promise<Answer>>();

  constructor(
    private readonly shell: Shell,
    readonly options: ReaderOptions = {},
  ) {
    if (sensitiveContents.has(shell)) return;
    shell.load(shellLibrary('read', 'cri', 'cluster', 'dry-run'));
    sensitiveContents.set(shell, new Set());
  }

  noteSensitive(content: string): void {
    sensitiveContents.get(this.shell)?.add(content);
  }

  /** Calls a function of the library above, or a program that cannot hang. The node sets it no time limit. */
  call(...words: string[]): Promise<Reply> {
    return this.shell.run(words);
  }

  /** Runs a program that only reports. One that hangs is ended, and counts as failed. */
  async ask(...words: string[]): Promise<Answer> {
    const reply = await this.call('timeout', '-k', '2', `${PROGRAM_TIMEOUT_SECONDS}`, ...words);
    if (reply.code !== 124 && reply.code !== 137) return answerIn(reply);
    return { ok: false, timedOut: true, text: `${words[0]} gave no answer in ${PROGRAM_TIMEOUT_SECONDS} s` };
  }

  /** Later looks get the same answer. A `question` has all that its answer depends on. */
  once(question: string[], ask: () => Promise<Answer>): Promise<Answer> {
    return remember(this.remembered, JSON.stringify(question), ask);
  }

  /** For answers that depend only on the program file, whose `identity` changes when it is replaced. */
  askOnce(identity: string, ...words: string[]): Promise<Answer> {
    return this.once([identity, ...words], () => this.ask(...words));
  }

  forget(question: string[]): void {
    this.remembered.delete(JSON.stringify(question));
  }
}
