// Any unit by name. The two daemons are read always, and others when a declared file names them.
import type { Facts } from './facts.ts';
import { complaintIn, journalCommand, type Service, servicesIn, showCommand } from './systemd/service.ts';

export function serviceOf({ system, questions }: Facts, name: string): Service {
  const known = [system.kubelet, system.containerd].find((service) => service.name === name);
  return known ?? (servicesIn(questions.ask(...showCommand([name])).text, [name])[0] as Service);
}

/** One that crashes under Restart= is `activating` with no process, and never `failed`. */
export function hasFailed({ activeState, pid, oneshot }: Service): boolean {
  return activeState === 'failed' || (activeState === 'activating' && pid === 0 && !oneshot);
}

/** The last line of the past ten minutes that holds `text`. */
export function lastLogged({ questions }: Facts, unit: string, text: string): string | undefined {
  const { ok, text: line } = questions.call('last_logged', unit, '10', text);
  return (ok && complaintIn(line)) || undefined;
}

export function complaintOf({ questions }: Facts, service: Service): string | undefined {
  const { ok, text } = questions.ask(...journalCommand(service));
  return (ok && complaintIn(text)) || undefined;
}

/** Once any unit is enabled with no reload, as snapd does, newer systemds ask for one for every unit, edited or not. */
export function editedSinceReload(facts: Facts, { needsReload }: Service): boolean {
  return needsReload && !serviceOf(facts, 'basic.target').needsReload;
}
