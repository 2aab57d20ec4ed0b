// Whether a kubelet that is healthy now is only between two crashes.

import { parseLog } from '../../formats/daemon-log.ts';
import { answerIn, type Reader } from '../reader.ts';
import type { System } from '../system.ts';
import { crashesCommand, crashesIn, crashInterval } from '../systemd/crashes.ts';

/** The kubelet exits with these words only on its way up, as it does every ten seconds until its node joins. */
const FAILED_START = /^"?(?:command failed|failed to (?:load kubelet config file|run kubelet|start ContainerManager))/i;

export interface KubeletCrashes {
  crashLooping?: boolean;
  /** Their uptimes. A healthy kubelet has got past the cause of each, so they are no sign of a loop. */
  failedStarts?: number[];
}

/** For a kubelet that is healthy. */
export async function readCrashes(reader: Reader, { kubelet, uptime }: System): Promise<KubeletCrashes> {
  if (kubelet.restarts < 2) return {};
  const crashes = crashesIn((await reader.ask(...crashesCommand(kubelet.id))).text).slice(-kubelet.restarts);
  if (crashInterval(crashes, uptime) === undefined) return {};
  const logged = await reader.call('recent_trouble', `_SYSTEMD_UNIT=${kubelet.id}`);
  const log = parseLog(answerIn(logged).text);
  const failedStarts = log.filter(({ text }) => FAILED_START.test(text)).map((entry) => entry.uptime);
  return { crashLooping: crashInterval(crashes, uptime, failedStarts) !== undefined, failedStarts };
}
