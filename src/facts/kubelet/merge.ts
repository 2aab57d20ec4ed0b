// The kubelet's rules for laying one source of configuration over another.
import { compareBytes } from '../../formats/drop-in-order.ts';
import { type ConfigKey, nameOf, readsAsUnset, splitField } from '../../formats/kubelet/config-keys.ts';
import {
  defaultEvictionHard,
  defaultOf,
  FIELDS,
  type Field,
  fieldNamed,
  fieldOfFlag,
} from '../../formats/kubelet/fields.ts';
import type { Flag } from '../../formats/kubelet/flags.ts';
import type { Problem, Source } from '../../model/finding.ts';
import { getIn, isObject, type Json, type JsonObject, type KeyPath, objectIn } from '../../model/json.ts';
import type { ConfigFile } from './config-files.ts';

/** From here on a drop-in is a JSON merge patch, and defaults are filled in again afterwards. */
export const FIRST_WITH_MERGE_PATCH = 32;

export type SourcedFlag = Flag<{ text: string; source?: Source }>;

/** Before 1.32 drop-ins are matched against Go's field names, and this one differs from its JSON name. */
export function ignoredInDropIn(field: Field, minor: number): boolean {
  return field.name === 'resolvConf' && minor < FIRST_WITH_MERGE_PATCH;
}

export class Merge {
  readonly values: JsonObject = {};
  readonly sources = new Map<string, Source>();
  readonly fields: Field[];

  constructor(private readonly minor: number) {
    this.fields = FIELDS.filter(({ since = 0 }) => since <= minor);
  }

  set(field: Field, value: Json, sourceOf: (key: ConfigKey) => Source | undefined): void {
    const merges = field.type.entry && isObject(value);
    this.values[field.name] = merges ? withoutNulls({ ...objectIn(this.values, [field.name]), ...value }) : value;
    for (const key of [{ field }, ...splitField(field, value)]) {
      const source = sourceOf(key);
      if (source) this.sources.set(nameOf(key), source);
    }
  }

  clear(field: Field): void {
    delete this.values[field.name];
    for (const key of this.sources.keys()) if (`${key}.`.startsWith(`${field.name}.`)) this.sources.delete(key);
  }

  setFromFile(field: Field, file: ConfigFile, path = field.path, value = getIn(file.data, path) ?? null): void {
    const lineOf = ({ entry }: ConfigKey): number | undefined =>
      file.lineOf(entry === undefined ? path : [...path, entry]);
    if (value !== null) this.set(field, value, (key) => ({ file: file.path, line: lineOf(key) }));
  }

  fillDefaults(): void {
    for (const field of this.fields) {
      const value = this.values[field.name];
      if (value !== undefined && !readsAsUnset(field, value)) continue;
      this.clear(field);
      this.values[field.name] = defaultOf(field, this.minor);
    }
  }

  loadMain(main: ConfigFile | undefined): void {
    if (main) for (const field of this.fields) this.setFromFile(field, main);
    const { evictionHard, mergeDefaultEvictionSettings, maxParallelImagePulls, nodeStatusUpdateFrequency } =
      this.values;
    if (evictionHard === undefined || mergeDefaultEvictionSettings === true) {
      this.values.evictionHard = { ...defaultEvictionHard(this.minor), ...objectIn(evictionHard) };
    }
    // These defaults follow another field of the main file, and are not worked out again for drop-ins.
    if (Number(maxParallelImagePulls) > 1) this.values.serializeImagePulls ??= false;
    const frequency = fieldNamed('nodeStatusReportFrequency');
    if (readsAsUnset(frequency, this.values[frequency.name] ?? '0s') && nodeStatusUpdateFrequency) {
      this.values[frequency.name] = nodeStatusUpdateFrequency;
    }
  }

  /** The old merge matches keys in any case, and takes null for "no change". */
  overlay(file: ConfigFile): void {
    for (const field of this.fields.filter((candidate) => !ignoredInDropIn(candidate, this.minor))) {
      for (const path of spellings(file, field)) {
        this.setFromFile(field, file, path, withoutNulls(getIn(file.data, path) ?? null));
      }
    }
  }

  patch(file: ConfigFile): void {
    for (const field of this.fields) {
      if (field.path.some((_, depth) => getIn(file.data, field.path.slice(0, depth + 1)) === null)) this.clear(field);
      this.setFromFile(field, file);
    }
  }

  /**
   * A key in the wrong case is patched in beside the right one, and the decoder takes whichever sorts last.
   * A zero value is left out of that JSON, so there the wrong one stands alone; a duration never is.
   */
  patchMiscased(file: ConfigFile): void {
    for (const field of this.fields) {
      for (const path of spellings(file, field).filter((spelling) => spelling.join('.') !== field.name)) {
        const alone = !this.values[field.name] && !this.sources.has(field.name) && field.default === undefined;
        if (alone || compareBytes(path.join('.'), field.name) > 0) this.setFromFile(field, file, path);
      }
    }
  }

  /** A flag replaces a whole map or list, but adds to the same flag given earlier. Feature gates merge. */
  applyFlags(flags: readonly SourcedFlag[]): void {
    const seen = new Set<Field>();
    for (const flag of flags) {
      const field = fieldOfFlag(flag.name);
      if (!field) continue;
      if (!seen.has(field) && field.name !== 'featureGates') this.clear(field);
      seen.add(field);
      const [earlier, value] = [this.values[field.name], field.type.fromFlag(flag.value)];
      const whole = Array.isArray(earlier) && Array.isArray(value) ? [...earlier, ...value] : value;
      this.set(field, whole, () => flag.words[0].source);
    }
  }

  wrongTypes(): Problem[] {
    return this.fields
      .filter(({ name, type }) => this.values[name] !== undefined && !type.decodes(this.values[name]))
      .map(({ name }) => ({
        message: `the value of ${name} has the wrong type`,
        remedy: 'Mend it. Durations need a unit, and the values of a map such as kubeReserved need quotes.',
        source: this.sources.get(name),
      }));
  }
}

function withoutNulls(value: Json): Json {
  return isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)) : value;
}

/** The paths in a file that name a field when case is ignored. */
function spellings({ data }: ConfigFile, field: Field): KeyPath[] {
  let paths: KeyPath[] = [[]];
  for (const name of field.path) {
    const matches = (key: string): boolean => key.toLowerCase() === name.toLowerCase();
    paths = paths.flatMap((path) =>
      Object.keys(objectIn(data, path))
        .filter(matches)
        .map((key) => [...path, key]),
    );
  }
  return paths;
}
