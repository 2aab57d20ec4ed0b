// How a host is reached, with the defaults filled in.
import { MILLISECOND, parseDuration } from '../formats/duration.ts';
import { localUser } from '../formats/local-user.ts';
import type { Host, SshTarget, Timeouts } from '../model/spec.ts';

export type DeclaredTimeouts = Partial<Record<keyof Timeouts, string>>;

export function sshTarget(name: string, ssh: Partial<SshTarget>, localPath: (path: string) => string): SshTarget {
  const user = ssh.user ?? localUser();
  return {
    host: ssh.host ?? name,
    port: ssh.port ?? 22,
    user,
    identityFile: ssh.identityFile && localPath(ssh.identityFile),
    knownHostsFile: ssh.knownHostsFile && localPath(ssh.knownHostsFile),
    hostKeyChecking: ssh.hostKeyChecking ?? 'strict',
    sudo: ssh.sudo ?? user !== 'root',
  };
}

export function timeoutsOf({
  connect = '30s',
  verify = '3m',
  confirm = '3m',
  reboot = '15m',
}: DeclaredTimeouts = {}): Timeouts {
  const ms = (duration: string): number => (parseDuration(duration) ?? 0) / MILLISECOND;
  return { connect: ms(connect), verify: ms(verify), confirm: ms(confirm), reboot: ms(reboot) };
}

/** A host with nothing declared. Undefined unless `address` is `[USER@]HOST[:PORT]`, with an IPv6 address in brackets. */
export function hostAt(address: string): Host | undefined {
  const [, user, name, bracketed, digits] =
    /^(?:([^\s:]+)@)?(?:(\w[\w.-]*)|\[([\w:.%]+)\])(?::(\d+))?$/.exec(address) ?? [];
  const [host, port] = [name ?? bracketed, digits === undefined ? undefined : Number(digits)];
  if (!host || port === 0 || (port ?? 0) > 65535) return undefined;
  const ssh = sshTarget(host, { user, port }, (path) => path);
  return { name: address.slice(address.lastIndexOf('@') + 1), groups: [], ssh, timeouts: timeoutsOf(), spec: {} };
}
