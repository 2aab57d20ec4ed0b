import type { Problem } from '../../model/finding.ts';
import { isOwnName } from '../../util/drop-in-order.ts';
import { redact } from '../../util/redact.ts';
import type { Look } from '../look.ts';
import { identityOfProgram } from '../recorded-answers.ts';
import { resolveUnit } from './unit.ts';

/** A line of our unit drop-in that systemd skips. It logs such a line and starts the service all the same. */
export interface SkippedDirective extends Problem {
  /** The assignment as written: `Section.Directive=value`. */
  assignment: string;
}

export const SYSTEMD_ANALYZE = '/usr/bin/systemd-analyze';

export async function readSkippedDirectives(
  { reader, nodeFiles, answers }: Look,
  unit: string,
): Promise<SkippedDirective[]> {
  const [{ values }, identity] = await nodeFiles.resolve(
    (files) => [resolveUnit(files, unit), identityOfProgram(files, SYSTEMD_ANALYZE)] as const,
  );
  const ours = [...values]
    .filter(([key]) => key !== 'Service.ExecStart')
    .flatMap(([key, list]) => list.map(({ value, source }) => ({ assignment: `${key}=${value}`, source })))
    .filter(({ source }) => isOwnName(source.file));
  if (ours.length === 0) return [];
  const question = [identity, unit, JSON.stringify(ours)];
  const { ok, text } = await answers.recallOr(question, async () => {
    const { code, stderr } = await reader.call('timeout', '60', 'systemd-analyze', '--man=no', 'verify', unit);
    const ofOurs = stderr.split('\n').filter((line) => ours.some(({ source }) => line.startsWith(source.file)));
    // It also exits 1 where it could not begin, as with a full /tmp. Only a verdict is worth a record.
    return { ok: code === 0 || (code === 1 && ofOurs.length > 0), text: ofOurs.join('\n') };
  });
  if (!ok) answers.forget(question);
  return ours.flatMap(({ assignment, source }) => {
    const prefix = `${source.file}:${source.line}: `;
    const said = text.split('\n').find((line) => line.startsWith(prefix) && /ignor|unknown|invalid|fail/i.test(line));
    if (!said) return [];
    const remedy = `Fix the value under ${unit.replace('.service', '')}.unit.`;
    return [{ assignment, source, remedy, message: `systemd says: ${redact(said.slice(prefix.length))}` }];
  });
}
