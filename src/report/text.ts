import picocolors from 'picocolors';
import type { InventoryProblem } from '../inventory/problems.ts';
import { type JsonObject, leaves } from '../model/json.ts';
import type { Command, HostResult, ProgressEvent, Status } from '../model/result.ts';
import type { Inventory } from '../model/spec.ts';
import { explanationBlocks } from './explanations.ts';
import { diagnosisBlocks } from './findings.ts';
import { hostBlocks, labelOf, STATUS_COLORS } from './hosts.ts';
import { type Colors, count, printable, safe } from './page.ts';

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
      const number = results.filter((result) => result.status === status).length;
      return number > 0 ? [`${number} ${labelOf(command, status as Status)}`] : [];
    });
    const blocks =
      command === 'doctor' || command === 'explain'
        ? [...explanationBlocks(page, results), ...diagnosisBlocks(page, results)]
        : hostBlocks(page, command, results);
    // Hosts with nothing to say stand close together.
    const body = blocks
      .flatMap((lines) => (lines.length > 1 ? [...lines, ''] : lines))
      .join('\n')
      .trimEnd();
    return `${body && `${body}\n\n`}${count(results.length, 'host')}: ${tally.join(', ')}\n`;
  }

  inventory({ name, hosts }: Inventory): string {
    const width = hosts.reduce((widest, host) => Math.max(widest, host.name.length), 0);
    const rows = hosts.map(({ name: hostName, ssh, groups, spec }) => {
      const details = [
        `${ssh.user ? `${ssh.user}@` : ''}${ssh.host}${ssh.port ? `:${ssh.port}` : ''}${ssh.jump ? ` via ${ssh.jump}` : ''}`,
        count(leaves(spec as JsonObject).length, 'setting'),
        groups.join(', '),
      ];
      return `${hostName.padEnd(width)}  ${details.join('  ')}`.trimEnd();
    });
    return `${rows.join('\n')}\n\n${name} is valid: ${count(hosts.length, 'host')}\n`;
  }

  problems(problems: InventoryProblem[]): string {
    const blocks = problems.map(({ file, line, column, key, message, remedy }) => {
      const place = this.colors.bold([file, line, column].filter(Boolean).join(':'));
      return `${place}: ${printable([key, message].filter(Boolean).join(': ') + (remedy ? `\n  ${remedy}` : ''))}`;
    });
    return `${blocks.join('\n')}\n\n${this.colors.red(count(problems.length, 'error'))}; no host was contacted\n`;
  }

  progress({ host, phase, detail }: ProgressEvent): string {
    return `${this.colors.dim(safe(`${host}: ${phase}${detail ? `: ${detail}` : ''}`))}\n`;
  }
}
