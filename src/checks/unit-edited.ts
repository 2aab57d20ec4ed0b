import type { Facts } from '../facts/facts.ts';
import { serviceOf } from '../facts/services.ts';
import type { Service } from '../facts/systemd/service.ts';

/** Once any unit is enabled with no reload, as snapd does, newer systemds ask for one for every unit, edited or not. */
export function editedSinceReload(facts: Facts, { needsReload }: Service): boolean {
  return needsReload && !serviceOf(facts, 'basic.target').needsReload;
}
