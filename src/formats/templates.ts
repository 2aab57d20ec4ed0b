// The files in templates/. They ship with the program, so reading them counts as loading code.
import { readFileSync } from 'node:fs';
import type { TemplateDelegate } from 'handlebars';
import { compileTemplate } from './handlebars.ts';

const FOLDER = new URL('../../templates/', import.meta.url);
const sources = new Map<string, string>();
const compiled = new Map<string, TemplateDelegate>();

function source(name: string): string {
  const text = sources.get(name) ?? readFileSync(new URL(name, FOLDER), 'utf8');
  sources.set(name, text);
  return text;
}

/** Values go in as they are: the caller quotes them for the file's own format. */
export function render(name: string, values: object): string {
  const template = compiled.get(name) ?? compileTemplate(source(`${name}.hbs`));
  compiled.set(name, template);
  return template(values);
}

export function shellLibrary(...names: string[]): string {
  return names.map((name) => source(`shell/${name}.sh`)).join('\n');
}
