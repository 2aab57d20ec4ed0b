// many-checks.mjs INVENTORY TIMES
// An inventory that names a machine twice is refused. So its hosts are checked again and again, and every result is kept.
import { runOnFleet } from '../dist/fleet/fleet.js';
import { loadInventory } from '../dist/inventory/load.js';
import { resultsAsJson } from '../dist/report/json.js';
import { keepHeapSmall } from '../dist/util/heap.js';

// As the command line does.
keepHeapSmall();

const inventory = await loadInventory(process.argv[2]);
const options = { concurrency: 50, signal: new AbortController().signal, onProgress() {} };
const results = [];
for (let time = 0; time < Number(process.argv[3]); time++) {
  results.push(...(await runOnFleet({ command: 'check' }, inventory, options)));
}
process.stdout.write(resultsAsJson('check', results));
process.exitCode = results.every(({ status }) => status === 'awaiting-join') ? 0 : 1;
