// Applies an inventory, unless a change would do more than restart a daemon.
import { apply, check, loadInventory, plan } from 'provision';

const inventory = await loadInventory(process.argv[2] ?? 'inventory.yaml');

const changes = (await plan(inventory)).flatMap((host) => host.changes);
if (changes.some(({ impact }) => impact === 'recreate-pods' || impact === 'reboot')) {
  throw new Error('This needs a maintenance window.');
}

await apply(inventory, { onEvent: ({ host, phase }) => console.error(`${host}: ${phase}`) });

for (const { name, status } of await check(inventory)) {
  console.log(`${name}: ${status}`);
  if (status !== 'ok') process.exitCode = 1;
}
