import type { Facts } from '../facts/facts.ts';
import { error, type Finding, type Problem, where } from '../model/finding.ts';

/** One known fault. It looks at the node alone, whatever is declared. */
export type Check = (facts: Facts) => Finding[];

/** A program's problem as a finding: "LEAD: cause (file:line)." */
export function blame(id: string, lead: string, problem: Problem): Finding {
  const place = problem.source && !problem.message.includes(problem.source.file) ? ` (${where(problem.source)})` : '';
  return error(id, { remedy: problem.remedy, source: problem.source, message: `${lead}: ${problem.message}${place}.` });
}

export function quoting(complaint: string | undefined): string {
  return complaint ? ` It said: ${complaint}` : '';
}
