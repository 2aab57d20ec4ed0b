// A slow network between the controller and one host.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface Relay {
  port: number;
  /** How often a client has spoken after the host had, or first. */
  turns: number;
  close(): void;
}

/** Both ports are on loopback. */
export async function startRelay(hostPort: number, roundTripMs: number): Promise<Relay> {
  let hostSpoke = true;
  const pass = (from: Socket, to: Socket, onDelivery: () => void): void => {
    const later = (action: () => void): unknown => setTimeout(action, roundTripMs / 2);
    from.on('error', () => {}).on('close', () => later(() => to.end()));
    from.on('data', (chunk) =>
      later(() => {
        onDelivery();
        to.write(chunk);
      }),
    );
  };
  const server = createServer({ noDelay: true }, (client) => {
    const host = connect({ port: hostPort, host: '127.0.0.1', noDelay: true });
    pass(client, host, () => {
      relay.turns += Number(hostSpoke);
      hostSpoke = false;
    });
    pass(host, client, () => {
      hostSpoke = true;
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const relay = { port: (server.address() as AddressInfo).port, turns: 0, close: () => void server.close() };
  return relay;
}
