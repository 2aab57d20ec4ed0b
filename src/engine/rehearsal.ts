// A new kubelet configuration is tried before it is installed, so that a bad value costs no restart.
import { isDeepStrictEqual } from 'node:util';
import type { Facts } from '../facts/facts.ts';
import { rehearsalCall, rehearsalOf, rejectionIn } from '../facts/kubelet/rehearsal.ts';
import type { Reader } from '../facts/reader.ts';
import { Refusal } from '../model/finding.ts';
import type { Rehearsal } from '../model/plan.ts';

export function planRehearsal(before: Facts, after: Facts, restarts: boolean): Rehearsal | undefined {
  const rehearsal = rehearsalOf(after);
  return restarts || !isDeepStrictEqual(rehearsal, rehearsalOf(before)) ? rehearsal : undefined;
}

/** Throws `Refusal` where the kubelet rejects the configuration. Where it cannot be asked, verify still follows. */
export async function rehearse(reader: Reader, rehearsal: Rehearsal): Promise<void> {
  const { stdout } = await reader.call(...rehearsalCall(rehearsal));
  const said = rejectionIn(stdout.toString(), rehearsal);
  if (!said) return;
  throw new Refusal('kubelet-rejects-config', {
    message: `The node's kubelet rejects the new configuration, in a trial that changed nothing. It said: ${said}`,
    remedy: 'Mend that value, and apply again.',
  });
}
