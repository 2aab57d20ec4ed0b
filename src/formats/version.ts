export type Version = readonly [major: number, minor: number, patch: number];

/** The first version number in a program's `--version` output. */
export function parseVersion(text: string): Version | undefined {
  const match = /(?<!\d)(\d+)\.(\d+)\.(\d+)/.exec(text);
  return match ? [Number(match[1]), Number(match[2]), Number(match[3])] : undefined;
}

export function atLeast(version: Version, major: number, minor = 0, patch = 0): boolean {
  return (version[0] - major || version[1] - minor || version[2] - patch) >= 0;
}
