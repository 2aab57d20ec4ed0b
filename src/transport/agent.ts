import { addAbortSignal } from 'node:stream';
import ssh2, {
  type GetStreamCallback,
  type IdentityCallback,
  type ParsedKey,
  type SignCallback,
  type SigningRequestOptions,
} from 'ssh2';

/**
 * An ssh-agent that is let go when the login is given up. With ssh2's own, an agent that hangs keeps the program
 * from exiting, and one that answers late makes ssh2 write to the dead connection, which throws outside any handler.
 */
export class Agent extends ssh2.OpenSSHAgent {
  constructor(
    socket: string,
    private readonly givenUp: AbortSignal,
  ) {
    super(socket);
  }

  override getStream(done: GetStreamCallback): void {
    super.getStream((cause, stream) => done(cause, stream && addAbortSignal(this.givenUp, stream)));
  }

  override getIdentities(done: IdentityCallback<ParsedKey>): void {
    super.getIdentities(this.whileWanted(done));
  }

  override sign(key: ParsedKey, data: Buffer, options?: SigningRequestOptions | SignCallback, done?: SignCallback) {
    if (typeof options === 'function') return super.sign(key, data, this.whileWanted(options));
    return super.sign(key, data, options, done && this.whileWanted(done));
  }

  private whileWanted<Answer extends unknown[]>(done: (...answer: Answer) => void): typeof done {
    return (...answer) => {
      if (!this.givenUp.aborted) done(...answer);
    };
  }
}
