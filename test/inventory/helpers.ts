import { stringify } from 'yaml';
import { resolveInventory } from '../../src/inventory/load.ts';
import { InventoryError } from '../../src/inventory/problems.ts';

export const HEAD = 'version: 1\nname: test\n';

/** `body` is the whole text of a file, or data to put under a valid head. */
export function hostsOf(body) {
  return resolveInventory('/site/inventory.yaml', typeof body === 'string' ? body : HEAD + stringify(body)).hosts;
}

export function problemsOf(body) {
  try {
    hostsOf(body);
    return [];
  } catch (cause) {
    if (!(cause instanceof InventoryError)) throw cause;
    return cause.problems;
  }
}

/** Each problem as one line, so that a table can state it whole. */
export function complaints(body) {
  return problemsOf(body).map(({ message, remedy }) => (remedy ? `${message}. ${remedy}` : message));
}

export const oneHost = (sections) => ({ hosts: { node1: sections } });
export const config = (fields) => ({ kubelet: { config: fields } });
