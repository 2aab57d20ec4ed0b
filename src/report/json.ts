import { redactValue } from '../formats/redact.ts';
import type { InventoryProblem } from '../inventory/problems.ts';
import type { Command, HostResult } from '../model/result.ts';
import { type Setting, statusOf } from '../model/setting.ts';
import type { Inventory } from '../model/spec.ts';
import { type Change, changesOf } from './changes.ts';
import { withoutSecrets } from './explanations.ts';
import { type PastRun, pastRuns } from './history.ts';
import { redactLines } from './secrets.ts';

/** One host in `--json`, and in the API. */
export interface HostReport
  extends Pick<HostResult, 'name' | 'status' | 'run' | 'undone' | 'explanations' | 'findings'> {
  runs?: PastRun[];
  settings: (Omit<Setting, 'liveHolds' | 'nextHolds' | 'pending'> & { status: ReturnType<typeof statusOf> })[];
  changes: Change[];
}

function document(command: string, body: object): string {
  const hide = (_: string, value: unknown): unknown => (typeof value === 'string' ? redactLines(value) : value);
  return `${JSON.stringify({ version: 1, command, ...body }, hide, 2)}\n`;
}

export function resultsAsJson(command: Command, results: HostResult[]): string {
  const hosts = results.map(
    ({ name, status, run, undone, journal, explanations, settings, findings, plan }): HostReport => ({
      name,
      status,
      run,
      undone,
      runs: journal && pastRuns(journal),
      explanations: explanations?.map(withoutSecrets),
      settings: settings.map((setting) => {
        const { key, path, derivedFrom, afterUpgrade, evidence, source } = setting;
        const [wanted = null, live = null, next = null] = [setting.wanted, setting.live, setting.next].map((value) =>
          redactValue(key, value),
        );
        return {
          key,
          path,
          derivedFrom,
          status: statusOf(setting),
          wanted,
          live,
          next,
          afterUpgrade,
          evidence,
          source,
        };
      }),
      findings: findings.map(({ id, severity, causedBy, waived, message, evidence, remedy, inventory, source }) => ({
        id,
        severity,
        causedBy,
        waived,
        message,
        evidence,
        remedy,
        inventory,
        source,
      })),
      changes: changesOf(plan),
    }),
  );
  return document(command, { hosts });
}

export function inventoryAsJson({ name, hosts }: Inventory): string {
  const listed = hosts.map(({ name: hostName, groups, ssh: { host, port, user, jump } }) => ({
    name: hostName,
    groups,
    ssh: { host, port, user, jump },
  }));
  return document('validate', { name, hosts: listed });
}

export function problemsAsJson(command: string, errors: Partial<InventoryProblem>[]): string {
  return document(command, { hosts: [], errors });
}
