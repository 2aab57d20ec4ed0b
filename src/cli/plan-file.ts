// The file of `plan --out` and `apply --plan`.

import { stat, writeFile } from 'node:fs/promises';
import Value from 'typebox/value';
import { InventoryError } from '../inventory/problems.ts';
import type { HostResult } from '../model/result.ts';
import type { Inventory } from '../model/spec.ts';
import type { SavedPlan } from '../report/saved-plan.ts';
import { approvalOf, notComparedIn, SAVED_PLAN, SAVED_PLAN_FORMAT, savedPlanOf } from '../report/saved-plan.ts';
import { safe } from '../report/words.ts';
import type { Approval } from '../run/context.ts';
import type { JsonObject } from '../util/json.ts';
import { isObject } from '../util/json.ts';
import { readTextFile } from './text-file.ts';

function unusable(file: string, message: string, remedy: string): InventoryError {
  return new InventoryError([{ file, message, remedy }]);
}

/** Undefined for anything that `plan --out` did not write. */
async function parsePlanFile(file: string, flag: string): Promise<JsonObject | undefined> {
  const text = await readTextFile(file, flag);
  try {
    const document: unknown = JSON.parse(text);
    return isObject(document) && document.format === SAVED_PLAN_FORMAT ? document : undefined;
  } catch {
    return undefined;
  }
}

export async function readPlanFile(file: string): Promise<SavedPlan> {
  const document = await parsePlanFile(file, '--plan');
  if (Value.Check(SAVED_PLAN, document)) return document;
  if (Number(document?.version) > 1)
    throw unusable(file, 'was saved by a newer release of provision', 'Apply it with the release that saved it.');
  throw unusable(
    file,
    document ? 'is a saved plan that has been damaged' : 'is not a saved plan, or not a whole one',
    'Give --plan a file that `provision plan --out` has written.',
  );
}

/** Refuses the plan of another inventory. */
export function approvalFor({ name }: Inventory, saved: SavedPlan, file: string): Approval {
  if (saved.inventory === name) return approvalOf(saved);
  const message = `is a plan for the inventory "${saved.inventory}", and this one is "${name}"`;
  throw unusable(file, message, 'Apply it with the inventory that it was made from.');
}

/** A slip of the hand must not replace the inventory with its plan. */
export async function refuseToReplaceOtherFile(file: string): Promise<void> {
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile() || found.size === 0 || (await parsePlanFile(file, '--out'))) return;
  throw unusable(file, 'exists, and is not a saved plan', 'Give --out another name, or remove that file.');
}

/** Gives whether it worked. */
export async function writePlanFile(
  file: string,
  inventory: Inventory,
  results: HostResult[],
  limit?: string,
): Promise<boolean> {
  const plan = savedPlanOf(inventory, results, limit);
  const unseen = notComparedIn(inventory.hosts);
  if (unseen.length > 0)
    process.stderr.write(
      `${file}: warning: apply --plan cannot see a change in the hidden text of ${safe(unseen.join(', '))}. Take a secret from !env, !file or !command, whose reference is compared.\n`,
    );
  try {
    await writeFile(file, `${JSON.stringify(plan, null, 2)}\n`);
    return true;
  } catch (cause) {
    process.stderr.write(`${file}: the plan cannot be saved: ${(cause as Error).message}\n`);
    return false;
  }
}
