import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import ssh2, { type AnyAuthMethod } from 'ssh2';
import type { SshTarget } from '../model/spec.ts';

export interface Credentials {
  methods: AnyAuthMethod[];
  /** What was offered or passed over, for the message when none of it works. */
  account: string[];
}

/** A named key first, since every key that the agent offers uses up one of the server's few tries. */
export async function credentialsFor({ user: username, identityFile }: SshTarget): Promise<Credentials> {
  const { methods, account }: Credentials = { methods: [], account: [] };
  const offerFile = async (file: string): Promise<void> => {
    const key = await readFile(file).then(ssh2.utils.parseKey, (cause: Error) => cause);
    if (key instanceof Error || !key.isPrivateKey()) {
      const reason = key instanceof Error ? key.message : 'it is a public key';
      account.push(/passphrase/i.test(reason) ? `${file} needs its passphrase: ssh-add it` : `${file}: ${reason}`);
      return;
    }
    methods.push({ type: 'publickey', username, key });
    account.push(`offered ${file}`);
  };

  if (identityFile) await offerFile(identityFile);
  const agent = process.env.SSH_AUTH_SOCK;
  if (agent) methods.push({ type: 'agent', username, agent });
  account.push(agent ? "offered the agent's keys" : 'no agent (SSH_AUTH_SOCK is not set)');
  if (!identityFile) {
    const usual = ['id_ed25519', 'id_ecdsa', 'id_rsa'].map((name) => join(homedir(), '.ssh', name));
    for (const file of usual.filter(existsSync)) await offerFile(file);
  }
  return { methods, account };
}
