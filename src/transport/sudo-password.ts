// A fleet's logins are often one central account, which a few wrong passwords lock.
import { setTimeout as sleep } from 'node:timers/promises';

/** pam_faillock locks at three. */
const MOST_REFUSALS = 2;
/** A host that hangs holds up the others for no longer. */
const LONGEST_TURN_MS = 10_000;

export class SudoPassword {
  private accepted = false;
  private refusals = 0;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly text: string) {}

  /**
   * Until a host has accepted the password, one tries it at a time. Gives nothing once it counts as wrong.
   * `refused` settles when the caller's sudo has judged it, and rejects if it never does.
   */
  borrow(refused: Promise<boolean>): Promise<string | undefined> {
    const turn = this.queue.then(() => (this.accepted || this.refusals < MOST_REFUSALS ? this.text : undefined));
    const counted = refused.then(
      (wrong) => {
        if (wrong) this.refusals++;
        else this.accepted = true;
      },
      () => {},
    );
    this.queue = turn.then(async () => {
      if (!this.accepted) await Promise.race([counted, sleep(LONGEST_TURN_MS, 0, { ref: false })]);
    });
    return turn;
  }
}
