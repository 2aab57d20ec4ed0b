import { addAbortSignal } from 'node:stream';
import ssh2, { type GetStreamCallback } from 'ssh2';

/** An ssh-agent that is let go when the login is given up. Otherwise one that hangs keeps the program from exiting. */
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
}
