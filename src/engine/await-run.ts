import { setTimeout as sleep } from 'node:timers/promises';
import { TransportError } from '../transport/shell.ts';
import type { HostContext } from './context.ts';
import type { RunState, Transaction } from './transaction.ts';

const POLL_MS = 2000;

/** Follows a run through its reboots, until it is neither being undone nor in `status`. */
export async function awaitRun(
  { host, shell, signal }: HostContext,
  transaction: Transaction,
  status?: 'open',
): Promise<RunState> {
  const { confirm, reboot } = host.timeouts;
  // Long enough for a boot, the node's wait for us, and the boot back.
  const seconds = (2 * reboot + confirm) / 1000;
  const deadline = Date.now() + seconds * 1000;
  try {
    while (Date.now() < deadline) {
      shell.patienceMs = deadline - Date.now();
      const state = await transaction.state();
      if (state.status !== status && state.status !== 'undoing') return state;
      await sleep(POLL_MS, undefined, { signal: status && signal });
    }
  } finally {
    shell.patienceMs = confirm;
  }
  const remedy = 'Look at its console, or raise timeouts.reboot.';
  throw new TransportError('timed-out', `The node did not finish its reboot within ${seconds} s.`, remedy);
}
