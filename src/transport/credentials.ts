import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import ssh2, { type AnyAuthMethod, type ParsedKey } from 'ssh2';
import type { SshTarget } from '../model/spec.ts';
import { Agent } from './agent.ts';

export interface Credentials {
  methods: AnyAuthMethod[];
  /** What was offered or passed over, for the message when none of it works. */
  account: string[];
}

/** The key in a file, or why it cannot be offered. */
async function readKey(file: string): Promise<ParsedKey | string> {
  const text = await readFile(file, 'utf8').catch((cause: Error) => cause);
  if (text instanceof Error) return `${file}: ${text.message}`;
  const key = ssh2.utils.parseKey(text);
  if (!(key instanceof Error)) return key.isPrivateKey() ? key : `${file}: it is a public key`;
  if (/passphrase/i.test(key.message) || text.includes('BEGIN ENCRYPTED PRIVATE KEY'))
    return `${file} needs its passphrase: ssh-add it`;
  // ssh2 cannot read PKCS#8, but an agent can.
  return `${file}: ${key.message}${text.includes('BEGIN PRIVATE KEY') ? ': ssh-add it' : ''}`;
}

/** A named key first, since every key that the agent offers uses up one of the server's few tries. */
export async function credentialsFor(
  { user: username, identityFile }: SshTarget,
  givenUp: AbortSignal = new AbortController().signal,
): Promise<Credentials> {
  const { methods, account }: Credentials = { methods: [], account: [] };
  const offerFile = async (file: string): Promise<void> => {
    const key = await readKey(file);
    if (typeof key === 'string') return void account.push(key);
    methods.push({ type: 'publickey', username, key });
    account.push(`offered ${file}`);
  };

  if (identityFile) await offerFile(identityFile);
  const agent = process.env.SSH_AUTH_SOCK;
  if (agent) methods.push({ type: 'agent', username, agent: new Agent(agent, givenUp) });
  account.push(agent ? "offered the agent's keys" : 'no agent (SSH_AUTH_SOCK is not set)');
  if (!identityFile) {
    const usual = ['id_ed25519', 'id_ecdsa', 'id_rsa'].map((name) => join(homedir(), '.ssh', name));
    for (const file of usual.filter(existsSync)) await offerFile(file);
  }
  return { methods, account };
}
