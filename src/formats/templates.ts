// The files in templates/. They ship with the program, so reading them counts as loading code.
import { readFileSync } from 'node:fs';
import Handlebars from 'handlebars';

const FOLDER = new URL('../../templates/', import.meta.url);
const sources = new Map<string, string>();
const compiled = new Map<string, Handlebars.TemplateDelegate>();

function source(name: string): string {
  const text = sources.get(name) ?? readFileSync(new URL(name, FOLDER), 'utf8');
  sources.set(name, text);
  return text;
}

/** Values go in as they are: the caller quotes them for the file's own format. */
export function render(name: string, values: object): string {
  const template = compiled.get(name) ?? Handlebars.compile(source(`${name}.hbs`), { strict: true, noEscape: true });
  compiled.set(name, template);
  return template(values);
}

export function shellLibrary(...names: string[]): string {
  return names.map((name) => source(`shell/${name}.sh`)).join('\n');
}
