// A service's unit as systemd would load it from disk now.
import { isListDirective, parseUnitFile } from '../../formats/unit-file.ts';
import type { Source } from '../../model/finding.ts';
import type { FileTree } from '../file-tree.ts';
import { dropIns, vendorDirectories } from './drop-ins.ts';

export interface UnitValue {
  value: string;
  source: Source;
}

export interface Unit {
  dropIns: string[];
  /** The files, and the directories in which a file may have been deleted. */
  inputs: string[];
  /** `Section.Directive` to the assignments in force. */
  values: Map<string, UnitValue[]>;
}

/** Unlike other lists, these cannot be emptied by a drop-in. */
const DEPENDENCY = /^(?:After|Before|Wants|Requires|Requisite|BindsTo|PartOf|Upholds|Conflicts|OnFailure|OnSuccess)$/;

/** Strongest first. */
function searchPath(files: FileTree): string[] {
  return [
    ...['/etc/systemd/system.control', '/run/systemd/system.control', '/run/systemd/transient'],
    ...['/run/systemd/generator.early', '/etc/systemd/system', '/etc/systemd/system.attached'],
    ...['/run/systemd/system', '/run/systemd/system.attached', '/run/systemd/generator'],
    ...vendorDirectories(files, 'systemd/system'),
    '/run/systemd/generator.late',
  ];
}

/** For a name with no dash, which has no prefix drop-ins. */
export function resolveUnit(files: FileTree, name: string): Unit {
  const roots = searchPath(files);
  const candidates = roots.map((root) => `${root}/${name}`);
  const fragment = candidates.filter((path) => files.read(path) !== undefined || files.stat(path)).slice(0, 1);
  const directories = [`${name}.d`, 'service.d'].flatMap((folder) => roots.map((root) => `${root}/${folder}`));
  const extras = dropIns(files, directories).map((entry) => entry.path);

  const values = new Map<string, UnitValue[]>();
  for (const file of [...fragment, ...extras]) {
    for (const { section, key, value, line } of parseUnitFile(files.read(file) ?? '').directives) {
      if (value === '' && DEPENDENCY.test(key)) continue;
      const earlier = isListDirective(key) ? (values.get(`${section}.${key}`) ?? []) : [];
      values.set(`${section}.${key}`, value === '' ? [] : [...earlier, { value, source: { file, line } }]);
    }
  }
  return {
    dropIns: extras,
    inputs: [...fragment, ...extras, ...directories.filter((path) => files.stat(path))],
    values,
  };
}

export function plainValues(unit: Unit): Record<string, string[]> {
  return Object.fromEntries([...unit.values].map(([key, list]) => [key, list.map(({ value }) => value)]));
}
