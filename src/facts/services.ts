// Any unit by name. The two daemons are read always, and others when a declared file names them.

import { KUBELET } from '../model/daemons.ts';
import type { MachineFacts } from './facts.ts';
import { crashesCommand, crashesIn, crashInterval, withoutEarlierCrashes } from './systemd/crashes.ts';
import { complaintIn, journalCommand, lastWordsIn, type Service, servicesIn, showCommand } from './systemd/service.ts';

export function serviceOf({ system, questions }: MachineFacts, name: string): Service {
  const known = [system.kubelet, system.containerd].find((service) => service.name === name);
  return known ?? (servicesIn(questions.ask(...showCommand([name])).text, [name])[0] as Service);
}

/** One that crashes under Restart= is `activating` with no process, and never `failed`. */
export function hasFailed({ activeState, pid, oneshot }: Service): boolean {
  return activeState === 'failed' || (activeState === 'activating' && pid === 0 && !oneshot);
}

/** Those since it was last started by hand, as far as the last few. */
export function crashesOf({ questions }: MachineFacts, service: Service): number[] {
  return service.restarts > 0
    ? crashesIn(questions.ask(...crashesCommand(service.id)).text).slice(-service.restarts)
    : [];
}

/** Undefined for a unit that does not crash in a loop. */
export function crashIntervalOf(facts: MachineFacts, service: Service): number | undefined {
  if (service.activeState === 'inactive') return undefined;
  const cured = service.id === KUBELET ? facts.kubelet?.failedStarts : undefined;
  return crashInterval(crashesOf(facts, service), facts.system.uptime, cured);
}

export function faultOf(facts: MachineFacts, service: Service): 'failed' | 'crash-looping' | undefined {
  if (crashIntervalOf(facts, service) !== undefined) return 'crash-looping';
  return hasFailed(service) ? 'failed' : undefined;
}

/** The last line of the past ten minutes that holds `text`. */
export function lastLogged({ questions }: MachineFacts, unit: string, text: string): string | undefined {
  const { ok, text: line } = questions.call('last_logged', unit, '10', text);
  return (ok && complaintIn(line)) || undefined;
}

export function complaintOf({ questions }: MachineFacts, service: Service): string | undefined {
  const { ok, text } = questions.ask(...journalCommand(service));
  return (ok && complaintIn(withoutEarlierCrashes(text))) || undefined;
}

/** Unlike a complaint, it is never an error that the daemon has outlived. */
export function lastWordsOf({ questions }: MachineFacts, service: Service): string | undefined {
  const { ok, text } = questions.ask(...journalCommand(service));
  return (ok && lastWordsIn(text, service)) || undefined;
}

/** Once any unit is enabled with no reload, as snapd does, newer systemds ask for one for every unit, edited or not. */
export function editedSinceReload(facts: MachineFacts, { needsReload }: Service): boolean {
  return needsReload && !serviceOf(facts, 'basic.target').needsReload;
}
