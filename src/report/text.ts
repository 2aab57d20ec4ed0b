import picocolors from 'picocolors';
import type { Command, HostResult, ProgressEvent, Status } from '../model/result.ts';
import { explanationBlocks } from './explanations.ts';
import { diagnosisBlocks } from './findings.ts';
import { hostBlocks, labelOf, STATUS_COLORS } from './hosts.ts';
import { type Colors, prose } from './page.ts';
import { surveyBlocks } from './survey.ts';
import { count, safe } from './words.ts';

const isInconclusive = ({ findings }: HostResult): boolean =>
  findings.some(({ inconclusive, waived }) => inconclusive && waived === undefined);

function nextStep(command: Command, results: HostResult[]): string | undefined {
  if (command === 'check' && results.some(({ status }) => status === 'drifted'))
    return '`provision plan` shows what `provision apply` would do about the drift.';
  const findings = command === 'doctor' ? results.flatMap((result) => result.findings) : [];
  return findings.some(({ inventory, waived }) => inventory && waived === undefined)
    ? 'In an inventory, such lines go under `defaults`, a group or a host. If you have none yet, `provision survey --print-inventory` writes one.'
    : undefined;
}

/** Formats for one output stream, in colour if that stream wants it. */
export class TextReport {
  private readonly colors: Colors;

  constructor(
    colored: boolean,
    private readonly width = Infinity,
  ) {
    this.colors = picocolors.createColors(colored);
  }

  results(command: Command, results: HostResult[], verbose: boolean): string {
    const page = { colors: this.colors, width: this.width, verbose };
    const tally = Object.keys(STATUS_COLORS).flatMap((status) => {
      const alike = results.filter((result) => result.status === status);
      const unsure = command === 'doctor' && status === 'ok' ? alike.filter(isInconclusive).length : 0;
      return [
        ...(alike.length > unsure ? [`${alike.length - unsure} ${labelOf(command, status as Status)}`] : []),
        ...(unsure > 0 ? [`${unsure} with no error in what could be checked`] : []),
      ];
    });
    const blocks = ['doctor', 'explain', 'survey'].includes(command)
      ? [...explanationBlocks(page, results), ...diagnosisBlocks(page, results), ...surveyBlocks(page, results)]
      : hostBlocks(page, command, results);
    // Hosts with nothing to say stand close together.
    const body = blocks
      .flatMap((lines) => (lines.length > 1 ? [...lines, ''] : lines))
      .join('\n')
      .trimEnd();
    const advice = prose(page, nextStep(command, results) ?? '').join('\n');
    return [body, advice, `${count(results.length, 'host')}: ${tally.join(', ')}\n`].filter(Boolean).join('\n\n');
  }

  /** For stderr, where stdout is taken. */
  findings(results: HostResult[]): string {
    const blocks = diagnosisBlocks({ colors: this.colors, width: this.width, verbose: false }, results);
    return blocks.map((lines) => `${lines.join('\n')}\n\n`).join('');
  }

  progress({ host, phase, detail }: ProgressEvent): string {
    return `${this.colors.dim(safe(`${host}: ${phase}${detail ? `: ${detail}` : ''}`))}\n`;
  }
}
