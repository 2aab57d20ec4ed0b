// Whether a unit keeps crashing. Between two crashes, systemd calls it active.

/** systemd's "Failed with result". */
const FAILURE_MESSAGE = 'd9b373ed55a64feb8242e02dbe79a49c';
const SHORTEST_PROOF_SECONDS = 20;
const LONGEST_LOOP_SECONDS = 1800;
/** Between a process's last words and systemd's notice of its end. */
const NOTICE_SECONDS = 5;

/** For journalctl. */
export function crashesMatch(unit: string): string[] {
  return ['_PID=1', `UNIT=${unit}`, `MESSAGE_ID=${FAILURE_MESSAGE}`];
}

export function crashesCommand(unit: string): string[] {
  return ['journalctl', '--quiet', '--boot', '--lines=10', '--output=short-monotonic', ...crashesMatch(unit)];
}

/** Of a unit's log that has its crashes in it: what the process that crashed last has said, and any since. */
export function withoutEarlierCrashes(log: string): string {
  // At its start limit a unit fails once more, with no process in between.
  const ofEachProcess = log.split(/(?:^\S+: Failed with result '[\w-]+'\.$\n?)+/m);
  return ofEachProcess.slice(-2).join('');
}

/** The uptimes of the last few crashes, the latest one last. */
export function crashesIn(output: string): number[] {
  return [...output.matchAll(/^\[\s*([\d.]+)\]/gm)].map(([, uptime]) => Number(uptime));
}

function crashNearest(crashes: number[], uptime: number): number | undefined {
  const distance = (crash: number): number => Math.abs(crash - uptime);
  return crashes.filter((crash) => distance(crash) <= NOTICE_SECONDS).sort((a, b) => distance(a) - distance(b))[0];
}

/**
 * The seconds between the last two crashes, until the unit has stayed up for twice as long.
 * `cured` has the uptimes of the last words of those that do not count.
 */
export function crashInterval(crashes: number[], uptime: number, cured: number[] = []): number | undefined {
  const over = cured.map((said) => crashNearest(crashes, said));
  const [earlier, last] = crashes.filter((crash) => !over.includes(crash)).slice(-2);
  if (earlier === undefined || last === undefined || last - earlier > LONGEST_LOOP_SECONDS) return undefined;
  return uptime - last < Math.max(2 * (last - earlier), SHORTEST_PROOF_SECONDS) ? last - earlier : undefined;
}
