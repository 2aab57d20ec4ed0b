import picocolors from 'picocolors';
import { redactValue } from '../formats/redact.ts';
import type { InventoryProblem } from '../inventory/problems.ts';
import { where } from '../model/finding.ts';
import { type JsonObject, leaves } from '../model/json.ts';
import type { Command, HostResult, ProgressEvent, Status } from '../model/result.ts';
import { type Setting, statusOf } from '../model/setting.ts';
import type { Inventory } from '../model/spec.ts';
import { type Change, changesOf, show } from './changes.ts';
import { explanationBlocks } from './explanations.ts';
import { diagnosisBlocks, findingLines } from './findings.ts';
import { type PastRun, pastRuns } from './history.ts';
import { type Colors, count, indent, inset, type Page, printable, safe } from './page.ts';

const STATUS_COLORS: Record<Status, 'green' | 'yellow' | 'red'> = {
  ok: 'green',
  changed: 'green',
  'awaiting-join': 'green',
  'awaiting-reboot': 'yellow',
  drifted: 'yellow',
  blocked: 'yellow',
  skipped: 'yellow',
  refused: 'red',
  'rolled-back': 'red',
  failed: 'red',
  unreachable: 'red',
  unchecked: 'red',
};

/** Where a status reads better in other words. */
const LABELS: Partial<Record<Command, Partial<Record<Status, string>>>> = {
  plan: { changed: 'would change' },
  doctor: { drifted: 'with errors', ok: 'with no error' },
  explain: { ok: 'read' },
};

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
    const label = (status: Status): string => LABELS[command]?.[status] ?? status;
    const tally = Object.keys(STATUS_COLORS).flatMap((status) => {
      const number = results.filter((result) => result.status === status).length;
      return number > 0 ? [`${number} ${label(status as Status)}`] : [];
    });
    const blocks =
      command === 'doctor' || command === 'explain'
        ? [...explanationBlocks(page, results), ...diagnosisBlocks(page, results)]
        : results.map((result) => this.host(page, command, result, label(result.status)));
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
        `${ssh.user}@${ssh.host}:${ssh.port}`,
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

  private host(page: Page, command: Command, result: HostResult, label: string): string[] {
    const heading = `${this.colors.bold(result.name)}  ${this.colors[STATUS_COLORS[result.status]](label)}`;
    const runs = result.run ? `run ${result.run}` : result.undone?.map((id) => `undid run ${id}`).join(', ');
    return [
      runs ? `${heading}  ${this.colors.dim(runs)}` : heading,
      ...inset(page, (inner) => this.hostBody(inner, command, result)),
    ];
  }

  private hostBody(page: Page, command: Command, { status, settings, findings, plan, journal }: HostResult): string[] {
    const { verbose } = page;
    if (journal)
      return journal.runs.length === 0 ? ['No runs.'] : pastRuns(journal).flatMap((run) => this.pastRun(run, verbose));
    const showsDrift = command === 'check' || ['drifted', 'unchecked', 'awaiting-reboot', 'failed'].includes(status);
    const proven = (command === 'apply' || command === 'bootstrap') && status === 'changed';
    const listed = settings.filter((setting) => verbose || proven || (showsDrift && statusOf(setting) !== 'ok'));
    // The changes of a run that was undone would read as if they stood.
    const changes = status === 'rolled-back' && !verbose ? [] : changesOf(plan);
    return [
      ...changes.flatMap((change) => this.change(change, verbose || command === 'plan')),
      ...listed.flatMap((setting) => this.setting(setting)),
      ...findingLines(page, findings),
      ...(status === 'rolled-back' ? ['The run was undone, and the node is as it was.'] : []),
    ];
  }

  private pastRun(
    { id, status, operator, inventory, reason, settings, files, actions }: PastRun,
    verbose: boolean,
  ): string[] {
    const { dim, green, red, yellow } = this.colors;
    const color = status === 'committed' ? green : status === 'undo-failed' ? red : yellow;
    const details = [
      ...settings.map(
        ({ key, was, wanted }) => `${key}: ${wanted === null ? 'withdrawn' : `${show(was)} to ${show(wanted)}`}`,
      ),
      ...(verbose || settings.length === 0 ? [...files, ...actions] : []),
      ...(reason ? [reason] : []),
    ];
    return [
      `${safe(id)}  ${color(safe(status))}  ${dim(safe(`${operator}, ${inventory}`))}`,
      ...indent(details.map(safe)),
    ];
  }

  private change(change: Change, detailed: boolean): string[] {
    const { cyan, dim, green, red, yellow } = this.colors;
    const summary = safe(change.summary);
    if ('reasons' in change) {
      const disrupts =
        change.impact === 'recreate-pods' || change.impact === 'reboot' ? yellow(' (disrupts pods)') : '';
      return [
        `${cyan(summary)}${disrupts}`,
        ...(detailed ? indent([dim(safe(`for ${change.reasons.join(', ')}`))]) : []),
      ];
    }
    const paint = (line: string): string => (line.startsWith('+') ? green : line.startsWith('-') ? red : dim)(line);
    return [
      summary,
      ...('diff' in change && detailed && change.diff ? indent(printable(change.diff).split('\n').map(paint)) : []),
    ];
  }

  private setting(setting: Setting): string[] {
    const { wanted, live, next, afterUpgrade = next, evidence, source } = setting;
    const [key, status] = [safe(setting.key), statusOf(setting)];
    const value = (text: Setting['live']): string => printable(show(redactValue(setting.key, text)));
    if (status === 'ok')
      return [
        `${this.colors.green('ok')}  ${key} = ${value(live ?? next)}  ${this.colors.dim(live === null ? 'at its first start' : evidence)}`,
      ];
    const upgraded = afterUpgrade === next ? '' : `, after a kernel upgrade ${value(afterUpgrade)}`;
    const origin = source ? ` from ${printable(where(source))}` : '';
    return [
      `${this.colors.yellow(status)}  ${key}`,
      `  wanted ${value(wanted)}, live ${evidence === 'unknown' ? 'unknown' : value(live)}, next ${value(next)}${upgraded}${origin}`,
    ];
  }
}
