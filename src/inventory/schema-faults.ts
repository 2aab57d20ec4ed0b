// ajv's errors, in words that say what to write instead.

import type { ErrorObject } from 'ajv';
import { formatSeconds, SECOND } from '../formats/duration.ts';
import { readsAsUnset } from '../kubernetes/kubelet/config-keys.ts';
import { FIELDS, NEWEST_MINOR } from '../kubernetes/kubelet/fields.ts';
import { isObject, type Json, type KeyPath } from '../util/json.ts';
import { holdsCredential } from '../util/redact.ts';
import { closest } from '../util/suggest.ts';
import { adviceFor, NOT_MANAGED } from './misplaced-keys.ts';
import { SECTION_NAMES, validator } from './precomputed.ts';
import type { InventoryFault } from './problems.ts';
import { holdsSecret, isPending } from './tags.ts';
import { unrenderedTemplate } from './unrendered.ts';

const TYPE_NAMES: Record<string, string> = {
  object: 'a map',
  array: 'a list',
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
};

/** `String` throws on a map with a key named toString. */
const textOf = (data: unknown): string => (typeof data === 'object' ? JSON.stringify(data) : String(data));

/** Only short scalars are echoed, and none from the fields that can hold credentials. */
function found(data: unknown, path: KeyPath): string {
  if (Array.isArray(data) || isObject(data)) return `, not ${Array.isArray(data) ? 'a list' : 'a map'}`;
  if (isPending(data))
    return holdsSecret(data) ? ', and a secret is a single value' : ', and a template is a single value';
  const text = JSON.stringify(data);
  return text.length > 60 ||
    holdsCredential(String(data)) ||
    ['staticPodURLHeader', 'content', 'vars', 'auth', 'mirrors'].some((key) => path.includes(key))
    ? ''
    : `, not ${text}`;
}

function unknownKey(parent: KeyPath, key: string, known: string[]): InventoryFault {
  const path = [...parent, key];
  const advice = parent.length > 0 ? adviceFor(path.slice(path[0] === 'defaults' ? 1 : 2)) : NOT_MANAGED.get(key);
  if (advice) return { path, message: 'cannot be declared here', remedy: advice };
  if (key === 'children' && parent.length === 2 && parent[0] === 'groups')
    return { path, message: 'unknown key', remedy: `Give each of those groups \`parent: ${parent[1]}\`.` };
  if (parent.length === 0 && SECTION_NAMES.includes(key))
    return { path, message: 'is not allowed at the top level', remedy: 'Put it under defaults.' };
  const [layer = '', name = ''] = parent;
  if (parent.length === 2 && ['groups', 'hosts'].includes(layer) && SECTION_NAMES.includes(name)) {
    const remedy = `${name} is read as the name of a ${layer.slice(0, -1)} here. Indent it further, under the ${layer.slice(0, -1)} that it is for.`;
    return { path, message: 'unknown key', remedy };
  }
  const [outer = '', ...inner] = key.split('.');
  if (inner.length > 0 && known.includes(outer))
    return { path, message: 'unknown key', remedy: `Nest it: put ${inner.join('.')} under ${outer}.` };
  const hint = closest(key, known);
  if (!hint && parent.slice(parent[0] === 'defaults' ? 1 : 2).join('.') === 'kubelet.config') {
    const remedy = `Remove it. A field that came after Kubernetes 1.${NEWEST_MINOR} goes under kubelet.newerConfig.`;
    return { path, message: 'unknown key', remedy };
  }
  const choices =
    known.length <= 20
      ? `Known here: ${known.join(', ')}.`
      : 'Remove it. The manual lists the known keys, in docs/reference.';
  return { path, message: 'unknown key', remedy: hint ? `Did you mean ${hint}?` : choices };
}

function mapRemedy(data: unknown, path: KeyPath): string {
  if (path.length === 2 && path[0] === 'hosts') return 'An address goes in `ssh: {host: ADDRESS}`.';
  if (path.length === 2 && path[0] === 'groups') return 'Its members go in `hosts: [a, b]`.';
  if (path.join() === 'hosts')
    return 'Write each host as `NAME: {}` with no dash before it, or list them under the hosts of a group.';
  if (path.at(-1) === 'units') return 'Write each unit as `NAME: enabled`.';
  if (path.at(-2) === 'modules') return 'To stop managing it, write null.';
  if (path.slice(-2).join('.') === 'kernel.modules') return 'Write each module as `NAME: true`.';
  return `Write each entry as \`key: value\`, ${Array.isArray(data) ? 'with no dash before it' : 'with a space after the colon'}.`;
}

/** It never advises a value that would be refused next. */
function durationRemedy(data: number, path: KeyPath): string {
  const field = FIELDS.find((one) => path.join('.').endsWith(`.kubelet.config.${one.name}`));
  if (field && readsAsUnset(field, `${data}s`))
    return 'The kubelet reads 0s as "not set", so declare the period that you want, or leave the key out.';
  // As seconds, that would be years.
  return data >= SECOND / 10
    ? `Write ${formatSeconds(data / SECOND)}, if these are nanoseconds.`
    : `Add a unit: ${data}s.`;
}

function typeRemedy(
  data: unknown,
  path: KeyPath,
  types: string[],
  schema: Record<string, unknown>,
): string | undefined {
  if (data === null) return 'Give it a value.';
  if (types.includes('object')) return mapRemedy(data, path);
  if (path.at(-1) === 'parent' && Array.isArray(data)) return 'A group has one parent.';
  if (types.includes('array')) return isObject(data) ? 'Write each item as `- item`.' : 'Put it in [brackets].';
  if (isObject(data) && path.includes('flags')) return 'Write it as on the command line, in quotes: "a=b,c=d".';
  if (types.includes('boolean') && /^(y|yes|on|true|n|no|off|false)$/i.test(textOf(data))) {
    return `Write ${/^(y|on|t)/i.test(textOf(data))}, without quotes.`;
  }
  if (path.includes('sysctl'))
    return isObject(data) ? 'Write the whole name as one key.' : 'Write 1 or 0 for a switch; quote anything else.';
  if (types.includes('integer') && /^[-+]?\d[\d_,.e]*$/.test(textOf(data)))
    return 'Write plain digits, with no quotes, separators or leading zeros.';
  if (typeof data === 'number' && String(schema.patternErrorMessage).includes('duration'))
    return durationRemedy(data, path);
  return types.includes('string') && typeof data !== 'object' && !schema.enum ? 'Put it in quotes.' : undefined;
}

function explain({
  keyword,
  instancePath,
  params,
  data,
  parentSchema = {},
  propertyName,
  message = '',
}: ErrorObject): InventoryFault | undefined {
  const parent = instancePath
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  const path = propertyName === undefined ? parent : [...parent, propertyName];
  switch (keyword) {
    // The error inside it says more.
    case 'propertyNames':
    case 'if':
      return undefined;
    case 'additionalProperties':
      return unknownKey(path, params.additionalProperty, Object.keys(parentSchema.properties));
    case 'required': {
      const example = {
        groups: "Map Ansible's groups to yours, as in `groups: {kube_node: workers}`.",
        version: 'Add `version: 1`.',
        name: 'Add one, such as `name: production`.',
      };
      return {
        path,
        message: `${params.missingProperty} is missing`,
        remedy: example[params.missingProperty as 'name'] ?? 'Add it.',
      };
    }
    case 'enum': {
      const choices: string[] = params.allowedValues.filter((value: Json) => value !== null).map(String);
      if (propertyName !== undefined) return unknownKey(parent, propertyName, choices);
      const hint = choices.length > 1 ? closest(textOf(data), choices) : undefined;
      return {
        path,
        message: `must be ${choices.join(' or ')}${found(data, path)}`,
        remedy: typeof data === 'boolean' ? 'To stop managing it, write null.' : hint && `Did you mean ${hint}?`,
      };
    }
    case 'type': {
      const types = [params.type].flat().filter((type) => type !== 'null');
      const expected =
        parentSchema.patternErrorMessage ??
        `must be ${parentSchema.enum?.filter((choice: Json) => choice !== null).join(' or ') ?? types.map((type) => TYPE_NAMES[type]).join(' or ')}`;
      return { path, message: expected + found(data, path), remedy: typeRemedy(data, path, types, parentSchema) };
    }
    default:
      return {
        path,
        message: (keyword === 'pattern' ? parentSchema.patternErrorMessage : message) + found(data, path),
      };
  }
}

export function schemaFaults(data: Json): InventoryFault[] {
  const validate = validator();
  validate(data);
  // A value of the wrong type also fails its enum. One fault a value is enough.
  const wrongType = new Set(
    validate.errors?.filter(({ keyword }) => keyword === 'type').map(({ instancePath }) => instancePath),
  );
  // A tag's value is judged once it is known.
  const isUnread = ({ data: value, parentSchema }: ErrorObject): boolean =>
    typeof value === 'string' &&
    isPending(value) &&
    [parentSchema?.type].flat().some((type) => !['object', 'array', 'null'].includes(type));
  return (validate.errors ?? [])
    .filter((error) => !isUnread(error))
    .filter(({ keyword, instancePath }) => keyword === 'type' || !wrongType.has(instancePath))
    .flatMap((error) => {
      const fault = explain(error);
      return fault ? { ...fault, ...(error.propertyName === undefined && unrenderedTemplate(error.data)) } : [];
    });
}
