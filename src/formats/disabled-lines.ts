// Lines of other people's files that we turn into comments. The mark is the whole record of it.

const MARK = '# Disabled by provision: ';

/** `numbers` count from 1. */
export function disableLines(text: string, numbers: number[]): string {
  return text
    .split('\n')
    .map((line, index) => (numbers.includes(index + 1) ? MARK + line : line))
    .join('\n');
}

export function enableLines(text: string): string {
  return text.replace(new RegExp(`(?<![^\\n])${MARK}`, 'g'), '');
}

/** The lines that are neither blank nor comments, trimmed. */
export function activeLines(text: string | undefined): { text: string; line: number }[] {
  return (text ?? '')
    .split('\n')
    .map((content, index) => ({ text: content.trim(), line: index + 1 }))
    .filter((line) => /^[^#;]/.test(line.text));
}
