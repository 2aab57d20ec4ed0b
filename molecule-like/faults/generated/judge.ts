// What a node's digest has to say, worked out from the inventory and not by the product.
import { createHash } from 'node:crypto';
import { type Declared, realPath } from './generate.ts';

export type Digest = string[];

const md5 = (content: string): string => createHash('md5').update(content).digest('hex');

export const contentLine = (path: string, content: string): string => `${md5(content)}  ${realPath(path)}`;

export function differences(actual: Digest, expected: Digest): string[] {
  return [
    ...actual.filter((line) => !expected.includes(line)).map((line) => `+ ${line}`),
    ...expected.filter((line) => !actual.includes(line)).map((line) => `- ${line}`),
  ];
}

/** The declared values that the node does not have, or does not run with. */
export function unmet(digest: Digest, { files, kernel, kubelet }: Declared): string[] {
  const wanted = [
    ...Object.entries(files).flatMap(([path, { content, mode, owner, restart }]) => [
      contentLine(path, content),
      `file ${mode?.slice(1) ?? '\\d+'} ${owner ?? '\\S+'} 1 ${realPath(path)}`,
      ...restart.map((unit) => `${unit.replace('first', 'one')} runs with ${contentLine(path, content)}`),
    ]),
    ...Object.entries(kernel.sysctl).map(([key, value]) => `${key} = ${value}`),
    ...(kubelet ? [`maxPods ${kubelet.config.maxPods}`] : []),
  ];
  return wanted.filter((pattern) => !digest.some((line) => new RegExp(`^${pattern}$`).test(line)));
}

/** What no inventory changes: links, attributes, the units and the pod. A mode is part of an ACL, so only its name counts. */
export function lost(digest: Digest, planted: Digest): string[] {
  const lasting = (lines: Digest): string[] =>
    lines
      .filter((line) => /^(?:l|attribute|units|pod|switches) /.test(line))
      .map((line) => line.replace(/(?<=posix_acl_access=)\S+/, (hex) => `${hex.length}`));
  return lasting(planted).filter((line) => !lasting(digest).includes(line));
}
