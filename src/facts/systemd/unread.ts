// The files in systemd's drop-in directories that it passes over, and why.
import { posix } from 'node:path';
import type { FileTree } from '../file-tree.ts';

export interface Unread {
  file: string;
  reason: string;
  /** A file of the same name takes its place, which is the usual way to turn one off. */
  masked?: boolean;
}

/** What an editor, a package manager or an operator has put aside on purpose. */
export function isBackup(path: string): boolean {
  return /(?:~|\.(?:bak|backup|old|orig|save|swp|disabled|off|example|sample|md|txt|dpkg-\w+|ucf-\w+|rpm\w+|provision-new))(?:[.-]?[\d:T_-]*)$|\/README[^/]*$/i.test(
    path,
  );
}

/** `read` are the files that do count. */
export function unreadDropIns(files: FileTree, directories: string[], read: string[]): Unread[] {
  return directories
    .flatMap((directory) => files.list(directory))
    .filter(({ path, kind }) => kind === 'file' && !read.includes(path))
    .map(({ path: file }) => {
      const name = posix.basename(file);
      const mask = read.find((other) => posix.basename(other) === name);
      if (mask) return { file, reason: `${mask} has the same name, and takes its place`, masked: true };
      return {
        file,
        reason: name.endsWith('.conf') ? 'hidden files do not count' : 'only names that end in .conf count',
      };
    });
}

/** Those of a unit that an operator would use. */
export function unitDirectories(unit: string): string[] {
  return ['/etc', '/run', '/usr/local/lib', '/usr/lib'].map((root) => `${root}/systemd/system/${unit}.d`);
}
