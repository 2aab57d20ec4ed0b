/** `*` and `?` as wildcards, and everything else as text. */
export function wildcardToRegExp(pattern: string): RegExp {
  const source = pattern.replace(/[.+^${}()|[\]\\]/g, '\\$&').replaceAll('?', '.');
  return new RegExp(`^${source.replace(/\*+/g, '.*')}$`, 's');
}

/** One path segment of Go's filepath.Match, which adds `[a-z]` classes. */
export function globToRegExp(pattern: string): RegExp {
  const pieces = pattern.split(/(\[\^?(?:\w-\w|[\w.])+\])/);
  const source = pieces.map((piece, index) => (index % 2 ? piece : wildcardToRegExp(piece).source.slice(1, -1)));
  try {
    return new RegExp(`^${source.join('')}$`, 's');
  } catch {
    // A class such as [z-a] matches nothing.
    return /(?!)/;
  }
}
