import { Connector } from '../../src/transport/connector.ts';
import { startRelay } from './relay.ts';

async function turnsOf(node, action): Promise<number> {
  // Long enough for a reply to be whole before the next question can reach the host.
  const relay = await startRelay(node.vm.port, 600);
  await action({ ...node.ssh, port: relay.port, hostKeyChecking: 'accept-new' }).finally(relay.close);
  return relay.turns;
}

/** Of `action`, which gets the node's `ssh` section, beyond those of a login that runs one command. */
export async function roundTripsOf(node, action): Promise<number> {
  const login = await turnsOf(node, async (ssh) => (await new Connector().connect(ssh, 30_000)).close());
  return (await turnsOf(node, action)) - login;
}
