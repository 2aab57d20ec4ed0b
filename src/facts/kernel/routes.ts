import type { FileTree } from '../file-tree.ts';

/** Columns of the kernel's two tables. */
const IPV4_MASK = 7;
const IPV6 = { destination: 0, prefixLength: 1, device: 9 };

/** How far the node can reach: 0 nowhere, 1 its own networks, 2 beyond them. */
export function reachOf(files: FileTree): 0 | 1 | 2 {
  const rows = (path: string): string[][] =>
    (files.read(path) ?? '')
      .split('\n')
      .filter(Boolean)
      .map((line) => line.trim().split(/\s+/));
  const ipv4 = rows('/proc/net/route')
    .slice(1)
    .map((row) => row[IPV4_MASK]);
  const ipv6 = rows('/proc/net/ipv6_route')
    // Every interface has the link-local and multicast routes.
    .filter((row) => row[IPV6.device] !== 'lo' && !/^f[ef]/.test(row[IPV6.destination] ?? ''))
    .map((row) => row[IPV6.prefixLength]);
  const prefixes = [...ipv4, ...ipv6];
  const hasDefaultRoute = prefixes.some((prefix) => Number.parseInt(prefix ?? '', 16) === 0);
  if (hasDefaultRoute) return 2;
  return prefixes.length > 0 ? 1 : 0;
}
