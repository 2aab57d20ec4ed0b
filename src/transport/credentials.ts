// The keys that ssh2 offers, in order. Each uses up one of the server's few tries, so those that are named go first.
import type { AnyAuthMethod, ParsedKey } from 'ssh2';
import { Agent } from './agent.ts';
import type { Login } from './client.ts';

export interface Credentials {
  methods: AnyAuthMethod[];
  /** What was offered or passed over, for the message when none of it works. */
  account: string[];
}

export function credentialsFor({ route, identities, agent, givenUp }: Login<unknown>): Credentials {
  const username = route.user;
  const isListed = (key: ParsedKey): boolean =>
    identities.some(({ publicKey }) => publicKey === key.getPublicSSH().toString('base64'));
  const choose = (keys: ParsedKey[]): ParsedKey[] => [
    ...keys.filter(isListed),
    ...(route.identitiesOnly ? [] : keys.filter((key) => !isListed(key))),
  ];
  const files = identities.flatMap(({ key }): AnyAuthMethod[] => (key ? [{ type: 'publickey', username, key }] : []));
  const ofAgent: AnyAuthMethod[] = agent ? [{ type: 'agent', username, agent: new Agent(agent, givenUp, choose) }] : [];
  return {
    methods: route.namesIdentity ? [...files, ...ofAgent] : [...ofAgent, ...files],
    account: [
      ...identities.map(({ file, fault }) => fault ?? `offered ${file}`),
      agent ? "offered the agent's keys" : 'no agent (SSH_AUTH_SOCK is not set)',
    ],
  };
}
