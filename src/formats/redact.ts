export const HIDDEN = '(hidden)';

const SECRETS = [
  /(?<=:\/\/)[^\s/"']+(?=@)/g,
  /(?<=--manifest-url-header(?:=|\s+)).*/g,
  /(?<=staticPodURLHeader"?\s*:\s*)\S.*/gi,
  /(?<=(?:password|passwd|secret|token|\bauth|authorization|[_-]key)["']?\s*=\s*)(?!(?:true|false)(?![^\s"']))(?:"(?:\\.|[^"\\])*"|'[^']*'|\[.*?\]|[^\s"']+)/gi,
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g,
];

/** Hides the credentials that node files and logs are known to hold. For anything that is shown to a person. */
export function redact(text: string): string {
  return SECRETS.reduce((result, pattern) => result.replace(pattern, HIDDEN), text);
}
