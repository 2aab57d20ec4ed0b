import type { FileTree } from '../facts/file-tree.ts';
import { resolveSysctls, type SysctlAssignment, winnerOf } from '../facts/kernel/sysctl.ts';

/** What the next boot sets from the site's own files. Those of packages name keys that many kernels lack. */
export function siteSysctls(files: FileTree): Required<SysctlAssignment>[] {
  const { atBoot } = resolveSysctls(files);
  return atBoot.flatMap((assignment) => {
    const { key, value, source } = assignment;
    const own = /^\/(?:etc|run)\//.test(source.file) && !/[*?[]/.test(key);
    return own && value !== undefined && winnerOf(atBoot, key) === assignment ? [{ key, value, source }] : [];
  });
}
