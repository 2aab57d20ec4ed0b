// A service's unit as systemd would load it from disk now.
import { isListDirective, parseUnitFile } from '../../formats/unit-file.ts';
import { splitWords } from '../../formats/unit-words.ts';
import type { Problem, Source } from '../../model/finding.ts';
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
  /** Why systemd would not load it, whatever the drop-ins say. */
  unloadable?: Problem;
}

/** Unlike other lists, these cannot be emptied by a drop-in. */
const DEPENDENCY = /^(?:After|Before|Wants|Requires|Requisite|BindsTo|PartOf|Upholds|Conflicts|OnFailure|OnSuccess)$/;

/** For these an empty value is an error, and the earlier one stays. */
const NEVER_EMPTY = /^(?:Limit[A-Z]+|RestartSec)$/;

/** Strongest first. */
export function unitSearchPath(files: FileTree): string[] {
  return [
    ...['/etc/systemd/system.control', '/run/systemd/system.control', '/run/systemd/transient'],
    ...['/run/systemd/generator.early', '/etc/systemd/system', '/etc/systemd/system.attached'],
    ...['/run/systemd/system', '/run/systemd/system.attached', '/run/systemd/generator'],
    ...vendorDirectories(files, 'systemd/system'),
    '/run/systemd/generator.late',
  ];
}

/** Lays a file over `values`. Returns the line at which systemd gives up on the file, if it does. */
function applyFile(values: Unit['values'], file: string, text: string): number | undefined {
  const { directives, brokenAt } = parseUnitFile(text);
  for (const { section, key, value, line } of directives) {
    if (value === '' && (DEPENDENCY.test(key) || NEVER_EMPTY.test(key))) continue;
    const words =
      section === 'Service' && /^Exec(?:Condition|Start|Stop|Reload)/.test(key) ? splitWords(value, 'unit') : [];
    if (words.at(-1)?.fault === 'open-quote') {
      // Only the line is lost where the quote is in the program's name, or the command may fail.
      if (words.length === 1 || /^[@:+!]*-/.test(words[0]?.text ?? '')) continue;
      return line;
    }
    const earlier = isListDirective(key) ? (values.get(`${section}.${key}`) ?? []) : [];
    values.set(`${section}.${key}`, value === '' ? [] : [...earlier, { value, source: { file, line } }]);
  }
  return brokenAt;
}

/** A fault that costs a drop-in its remaining lines is fatal in the unit's own file. */
function applyFragment(values: Unit['values'], files: FileTree, name: string, file?: string): Problem | undefined {
  if (!file) return { message: `${name} has no unit file`, remedy: 'Install it again.' };
  const text = files.read(file);
  if (!text)
    return { message: `${name} is masked, or links to nothing`, remedy: 'Remove that file.', source: { file } };
  const line = applyFile(values, file, text);
  if (line === undefined) return undefined;
  const message = 'systemd refuses a unit file with a malformed section header or an unclosed quote';
  return { message, remedy: 'Fix that line.', source: { file, line } };
}

/** For a name with no dash, which has no prefix drop-ins. */
export function resolveUnit(files: FileTree, name: string): Unit {
  return files.once(`unit ${name}`, () => loadUnit(files, name));
}

function loadUnit(files: FileTree, name: string): Unit {
  const roots = unitSearchPath(files);
  const candidates = roots.map((root) => `${root}/${name}`);
  const counts = (path: string): boolean =>
    files.read(path) !== undefined || (files.stat(path)?.kind ?? 'directory') !== 'directory';
  const fragment = candidates.filter(counts).slice(0, 1);
  const directories = [`${name}.d`, 'service.d'].flatMap((folder) => roots.map((root) => `${root}/${folder}`));
  const extras = dropIns(files, directories).map((entry) => entry.path);

  const values = new Map<string, UnitValue[]>();
  // A masked daemon still has to be found, by the file that the mask hides.
  const hidden = fragment[0] && files.isMasked(fragment[0]) && candidates.find((path) => files.read(path));
  if (hidden) applyFragment(values, files, name, hidden);
  const unloadable = applyFragment(values, files, name, fragment[0]);
  for (const file of extras) applyFile(values, file, files.read(file) ?? '');
  return {
    dropIns: extras,
    inputs: [...fragment, ...extras, ...directories.filter((path) => files.stat(path))],
    values,
    unloadable,
  };
}

export function plainValues(unit: Unit): Record<string, string[]> {
  return Object.fromEntries([...unit.values].map(([key, list]) => [key, list.map(({ value }) => value)]));
}
