import { containerdDifferences } from '../../facts/containerd/differences.ts';
import { runcHandlersOf } from '../../facts/containerd/handlers.ts';
import type { Difference } from '../../facts/differences.ts';
import { changing, editedSinceStart, kubeletDifferences } from '../../facts/differences.ts';
import type { Facts } from '../../facts/facts.ts';
import { readHandlerDriver } from '../../facts/readings.ts';
import { editedSinceReload } from '../../facts/services.ts';
import type { Service } from '../../facts/systemd/service.ts';
import { formatSeconds } from '../../formats/duration.ts';
import { parseEnvironmentFile } from '../../formats/environment-file.ts';
import type { Source } from '../../model/finding.ts';
import { where } from '../../model/finding.ts';
import { check, type Fault, faultFrom } from '../check.ts';

function driverDifferences(facts: Facts): Pick<Difference, 'what' | 'source'>[] {
  return runcHandlersOf(facts.next.containerd)
    .map((name) => ({ name, ...readHandlerDriver(name, facts) }))
    .filter(({ live, next }) => live.value !== null && live.value !== next)
    .map(({ name, live, next, source }) => ({
      what: changing(`the cgroup driver of ${name}`, live.value, next),
      source,
    }));
}

/** A flag that has gone has no line, but its file is newer than the daemon. */
function editedEnvironmentFile(facts: Facts, service: Service): Source | undefined {
  const { unit } = service === facts.system.kubelet ? facts.next.kubelet : facts.next.containerd;
  const paths = (unit.values.get('Service.EnvironmentFile') ?? []).map(({ value }) => value.replace(/^-/, ''));
  const [file] = editedSinceStart(facts, service, paths);
  return file ? { file, line: parseEnvironmentFile(facts.files.read(file) ?? '')[0]?.line } : undefined;
}

export const daemonOlderThanFiles = check(
  {
    id: 'daemon-older-than-files',
    severity: 'warning',
    when: 'doctor',
    summary: 'The kubelet, containerd, logind or systemd has not read what is on disk.',
  },
  (facts) => {
    const { system, logind, next } = facts;
    const daemons = [
      { name: 'the kubelet', unit: system.kubelet, differences: kubeletDifferences(facts, facts) },
      {
        name: 'containerd',
        unit: system.containerd,
        differences: facts.containerd.cri ? [...driverDifferences(facts), ...containerdDifferences(facts, facts)] : [],
      },
    ];
    const faults = daemons.flatMap(({ name, unit, differences }): Fault[] => {
      const evidence = differences.map(({ what, source }) => (source ? `${what} (${where(source)})` : what));
      if (editedSinceReload(facts, unit))
        evidence.push(`whatever was edited in ${unit.name}, which systemd has not reloaded`);
      if (evidence.length === 0) return [];
      const restart = `${unit.needsReload ? 'systemctl daemon-reload && ' : ''}systemctl restart ${unit.name}`;
      const source = differences.find((difference) => difference.source)?.source ?? editedEnvironmentFile(facts, unit);
      const place = source ? `, such as ${where(source)}` : '';
      return [
        {
          message: `The files of ${name} have changed since it started${place}. Its next start changes:`,
          evidence,
          remedy: `Where an inventory declares one of these keys, run \`provision apply\`. Revert the other edits, or load them with \`${restart}\`.`,
          source,
        },
      ];
    });
    if (logind.seconds === undefined || logind.seconds === next.logind.seconds) return faults;
    const delay = faultFrom('logind has not read its files', {
      message: `it allows a delay of ${formatSeconds(logind.seconds)}, and the files set ${formatSeconds(next.logind.seconds)}`,
      remedy: 'Run `systemctl kill --signal=HUP systemd-logind`.',
      source: next.logind.source,
    });
    return [...faults, delay];
  },
);
