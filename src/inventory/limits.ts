// Well above real use. Past one of these comes a refusal, where otherwise memory or the stack would run out.
import { closeSync, openSync, readSync } from 'node:fs';

export const MAX_INVENTORY_MIB = 16;
export const MAX_TEMPLATE_MIB = 1;
export const MAX_HOSTS = 100_000;
export const MAX_ALIAS_EXPANSIONS = 200_000;
export const MAX_EXPANDED_VALUES = 5_000_000;
export const MAX_NESTING = 64;

/** A pipe or a device has no size to ask for. */
export function readAtMost(file: string, mib: number): Buffer {
  const bytes = Buffer.allocUnsafe(mib * 2 ** 20 + 1);
  const descriptor = openSync(file, 'r');
  let length = 0;
  try {
    for (let read = 1; read > 0 && length < bytes.length; length += read)
      read = readSync(descriptor, bytes, length, bytes.length - length, null);
  } finally {
    closeSync(descriptor);
  }
  if (length === bytes.length) throw Object.assign(new Error(`it is larger than ${mib} MiB`), { code: 'EFBIG' });
  return bytes.subarray(0, length);
}
