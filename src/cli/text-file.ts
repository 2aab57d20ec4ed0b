import { readFile } from 'node:fs/promises';
import { InventoryError } from '../inventory/problems.ts';

/** A file that a flag names. */
export async function readTextFile(file: string, flag: string): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file)).replaceAll('\r\n', '\n');
  } catch (cause) {
    throw new InventoryError([
      { file, message: `cannot be read: ${(cause as Error).message}`, remedy: `Give ${flag} a UTF-8 file.` },
    ]);
  }
}
