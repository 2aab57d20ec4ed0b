export interface Source {
  file: string;
  line?: number;
}

export interface Finding {
  /** Stable: scripts may match on it. */
  id: string;
  severity: 'error' | 'warning';
  message: string;
  remedy: string;
  source?: Source;
}

/** A reason why a program would not start, or would not read its configuration. */
export interface Problem {
  message: string;
  remedy: string;
  source?: Source;
}

export function where({ file, line }: Source): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function error(id: string, problem: Problem): Finding {
  return { id, severity: 'error', ...problem };
}

export function warning(id: string, problem: Problem): Finding {
  return { id, severity: 'warning', ...problem };
}

/** The change cannot work on this node. Thrown only while nothing has been written. */
export class Refusal extends Error {
  readonly findings: Finding[];

  constructor(id: string, ...problems: Problem[]) {
    super(problems.map((problem) => problem.message).join('\n'));
    this.findings = problems.map((problem) => error(id, problem));
  }
}
