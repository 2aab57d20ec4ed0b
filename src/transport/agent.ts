import { addAbortSignal } from 'node:stream';
import ssh2, { type GetStreamCallback, type IdentityCallback, type ParsedKey } from 'ssh2';

export class Agent extends ssh2.OpenSSHAgent {
  constructor(
    socket: string,
    private readonly givenUp: AbortSignal,
    /** Picks the keys to offer, and their order. */
    private readonly choose: (keys: ParsedKey[]) => ParsedKey[],
  ) {
    super(socket);
  }

  override getIdentities(done: IdentityCallback<ParsedKey>): void {
    super.getIdentities((cause, keys) => done(cause, keys && this.choose(keys as ParsedKey[])));
  }

  /** Let go when the login is given up. Otherwise an agent that hangs keeps the program from exiting. */
  override getStream(done: GetStreamCallback): void {
    super.getStream((cause, stream) => done(cause, stream && addAbortSignal(this.givenUp, stream)));
  }
}
