// The little of GRUB's script language that a generated grub.cfg needs.

export interface MenuItem {
  title: string;
  id?: string;
  /** The line that opens it, and its number. */
  header: string;
  line: number;
  body: string[];
  /** Set for a submenu. */
  items?: MenuItem[];
}

/** As written, quotes and all. */
export function splitScript(text: string): string[] {
  return text.match(/(?:[^ \t-\r'"\\]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+/gs) ?? [];
}

function unquote(word: string): string {
  return word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? escaped ?? double?.replace(/\\([$"\\])/g, '$1') ?? '',
  );
}

/** The words as the kernel gets them. A variable, such as Ubuntu's $vt_handoff, has a value only in GRUB. */
export function kernelView(script: string[]): string[] {
  return script
    .filter((word) => !word.startsWith('$'))
    .map(unquote)
    .map((word) => (word.includes(' ') ? `"${word}"` : word));
}

/** The inverse of `kernelView`, for one word. */
export function quoteForGrub(word: string): string {
  return /^[\w@%+:,./=!^~-]+$/.test(word) ? word : `'${word.replaceAll('"', '').replaceAll("'", "'\\''")}'`;
}

export function parseMenu(text: string): MenuItem[] {
  const top: MenuItem[] = [];
  const open: MenuItem[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    const current = open.at(-1);
    const [command, title = '', ...rest] = splitScript(line);
    if ((command === 'menuentry' || command === 'submenu') && rest.at(-1) === '{') {
      const at = rest.findIndex((word) => word === '--id' || word === '$menuentry_id_option');
      const id = at === -1 ? undefined : unquote(rest[at + 1] ?? '');
      const item = { title: unquote(title), id, header: line, line: index + 1, body: [] };
      const added = command === 'submenu' ? { ...item, items: [] } : item;
      (current?.items ?? top).push(added);
      open.push(added);
    } else if (command === '}') open.pop();
    else current?.body.push(line);
  }
  return top;
}

/** `name` is a number, title or id, with `>` after each submenu. Like GRUB, this falls back on the first entry. */
export function findEntry(items: MenuItem[], name: string): MenuItem | undefined {
  const [first = '', ...rest] = name.split('>');
  const found = /^\d+$/.test(first) ? items[Number(first)] : items.find(({ id, title }) => [id, title].includes(first));
  const item = found ?? items[0];
  return item?.items ? findEntry(item.items, rest.join('>')) : item;
}

const LINUX = /^([ \t]*linux(?:16|efi)?[ \t]+[^ \t-\r]+)([^\r\n]*)$/;

export function isLinuxLine(line: string): boolean {
  return LINUX.test(line);
}

export function argumentsOf(linuxLine: string): string[] {
  return splitScript(LINUX.exec(linuxLine)?.[2] ?? '');
}

/** Any other line stays as it is. */
export function withArguments(line: string, script: string[]): string {
  return line.replace(LINUX, (_, kernel: string) => [kernel, ...script].join(' '));
}

/** A variable of a grubenv file. */
export function grubVariable(grubenv: string | undefined, name: string): string | undefined {
  return grubenv
    ?.split('\n')
    .find((line) => line.startsWith(`${name}=`))
    ?.slice(name.length + 1);
}

/** The same file with that variable set, or for an empty value, without it. Its padding is not kept up. */
export function withGrubVariable(grubenv: string, name: string, value: string): string {
  const lines = grubenv.split('\n');
  const at = lines.findIndex((line) => line.startsWith(`${name}=`));
  const assignment = value ? [`${name}=${value}`] : [];
  return (at === -1 ? lines.toSpliced(-1, 0, ...assignment) : lines.toSpliced(at, 1, ...assignment)).join('\n');
}

/** The number, title or id of the entry that a grub.cfg boots when none is chosen for one boot. */
export function defaultName(config: string, grubenv: string | undefined): string {
  const named = [...config.matchAll(/^[ \t]*set default="(.*)"$/gm)].at(-1)?.[1];
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is GRUB's own variable
  return (named === '${saved_entry}' ? grubVariable(grubenv, 'saved_entry') : named) || '0';
}
