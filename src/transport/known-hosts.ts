// OpenSSH's known_hosts. ssh2 has none of this, and accepts every key unless told otherwise.
import { createHash, createHmac } from 'node:crypto';
import { wildcardToRegExp } from '../formats/glob.ts';

export interface KnownKey {
  type: string;
  key: string;
  revoked: boolean;
  file: string;
  line: number;
}

export function knownHostsName(host: string, port: number): string {
  return port === 22 ? host.toLowerCase() : `[${host.toLowerCase()}]:${port}`;
}

function matches(patterns: string, name: string): boolean {
  if (patterns.startsWith('|1|')) {
    const [salt = '', hash] = patterns.slice(3).split('|');
    return createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
  }
  const hits = patterns
    .toLowerCase()
    .split(',')
    .filter((pattern) => wildcardToRegExp(pattern.replace(/^!/, '')).test(name));
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith('!'));
}

export function keysFor(name: string, file: string, text: string): KnownKey[] {
  return text.split('\n').flatMap((content, index) => {
    const fields = content.trim().split(/\s+/);
    const marker = fields[0]?.startsWith('@') ? fields.shift() : undefined;
    const [patterns = '#', type, key] = fields;
    if (patterns.startsWith('#') || !type || !key) return [];
    // Neither an authority nor a misspelt @revoked vouches for a host key.
    if (marker !== undefined && marker !== '@revoked') return [];
    return matches(patterns, name) ? [{ type, key, revoked: marker === '@revoked', file, line: index + 1 }] : [];
  });
}

export function fingerprint(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

/** A key blob starts with its type, as a length-prefixed string. */
export function keyType(key: Buffer): string {
  return key.toString('ascii', 4, 4 + key.readUInt32BE(0));
}

/** Whether an authority vouches for the host's certificate. */
export function hasAuthority(name: string, text: string): boolean {
  return [...text.matchAll(/^[ \t]*@cert-authority\s+(\S+)/gm)].some(([, patterns = '']) => matches(patterns, name));
}
