// many-surveys.mjs INVENTORY TIMES
// One survey of an inventory's hosts, each under many names. The product would refuse a machine that is named twice.
import { runJob } from '../dist/fleet/fleet.js';
import { HostRunner } from '../dist/fleet/host-runner.js';
import { loadInventory } from '../dist/inventory/load.js';
import { resultsAsJson } from '../dist/report/json.js';
import { Connector } from '../dist/transport/connector.js';
import { keepHeapSmall } from '../dist/util/heap.js';

// As the command line does.
keepHeapSmall();

class RunnerOfCopies extends HostRunner {
  async areOneMachine() {
    return false;
  }
}

const { name, hosts } = await loadInventory(process.argv[2]);
const copies = Array.from({ length: Number(process.argv[3]) }, (_, time) =>
  hosts.map((host) => ({ ...host, name: `${host.name}-${time}` })),
).flat();
const connector = new Connector({}, {});
const options = { concurrency: 10, signal: new AbortController().signal, onProgress() {} };
const results = await runJob(
  { command: 'survey' },
  new RunnerOfCopies({ inventory: name }, connector, options),
  copies,
);
connector.close();
process.stdout.write(resultsAsJson('survey', results));
process.exitCode = results.every(({ kind }) => kind === 'survey') ? 0 : 1;
