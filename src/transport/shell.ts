import { error, type Finding } from '../model/finding.ts';
import type { RunFindingId } from '../model/run-findings.ts';

export interface Reply {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** A root shell on a host. Requests run in order, and those made in the same tick travel together. */
export interface Shell {
  /** `words` name a program or a function from templates/shell. Rejects only with `TransportError`. */
  run(words: readonly string[], timeoutMs?: number): Promise<Reply>;
  /** Adds shell functions. */
  load(source: string): void;
  close(): void;
}

/** The host cannot be reached, or stopped answering. A request under way may or may not have run. */
export class TransportError extends Error {
  readonly finding: Finding;

  constructor(id: RunFindingId, message: string, remedy: string) {
    super(message);
    this.finding = error(id, { message, remedy });
  }
}

export function closedByUs(): TransportError {
  return new TransportError('connection-lost', 'The connection was closed.', 'Run the command again.');
}
