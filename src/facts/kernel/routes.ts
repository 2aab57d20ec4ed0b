import type { FileTree } from '../file-tree.ts';

/** How far the node can reach: 0 nowhere, 1 its own networks, 2 beyond them. */
export function reachOf(files: FileTree): 0 | 1 | 2 {
  const rows = (path: string): string[][] =>
    (files.read(path) ?? '')
      .split('\n')
      .filter(Boolean)
      .map((line) => line.trim().split(/\s+/));
  const prefixes = [
    ...rows('/proc/net/route')
      .slice(1)
      .map((row) => row[7]),
    // Every interface has the link-local and multicast routes.
    ...rows('/proc/net/ipv6_route')
      .filter((row) => row[9] !== 'lo' && !/^f[ef]/.test(row[0] ?? ''))
      .map((row) => row[1]),
  ];
  return prefixes.some((prefix) => Number.parseInt(prefix ?? '', 16) === 0) ? 2 : prefixes.length > 0 ? 1 : 0;
}
