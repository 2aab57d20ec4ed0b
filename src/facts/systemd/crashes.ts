// Whether a unit keeps crashing. Between two crashes, systemd calls it active.
import type { Service } from './service.ts';

/** systemd's "Failed with result". */
const FAILURE_MESSAGE = 'd9b373ed55a64feb8242e02dbe79a49c';
const SHORTEST_PROOF_SECONDS = 20;
const LONGEST_LOOP_SECONDS = 1800;

export function crashesCommand({ id }: Service): string[] {
  const options = ['--quiet', '--boot', '--lines=2', '--output=short-monotonic'];
  return ['journalctl', ...options, '_PID=1', `UNIT=${id}`, `MESSAGE_ID=${FAILURE_MESSAGE}`];
}

/** The uptimes of the last two crashes, the later one last. */
export function crashesIn(output: string): number[] {
  return [...output.matchAll(/^\[\s*([\d.]+)\]/gm)].map(([, uptime]) => Number(uptime));
}

/** The seconds between the last two crashes, until the unit has stayed up for twice as long. */
export function crashInterval([earlier, last]: number[], uptime: number): number | undefined {
  if (earlier === undefined || last === undefined || last - earlier > LONGEST_LOOP_SECONDS) return undefined;
  return uptime - last < Math.max(2 * (last - earlier), SHORTEST_PROOF_SECONDS) ? last - earlier : undefined;
}
