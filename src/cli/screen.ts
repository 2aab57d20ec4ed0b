// stderr while a command runs: progress, and the questions that interrupt it.
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import type { ProgressEvent } from '../model/result.ts';
import { ProgressBoard } from '../report/progress.ts';
import type { TextReport } from '../report/text.ts';

const CSI = '\x1b[';
const REDRAW_MS = 250;
/** In a pipe, these would only bury the lines that matter. */
const ROUTINE: ProgressEvent['phase'][] = ['reading', 'waiting', 'done'];

export class Screen {
  private readonly board: ProgressBoard;
  private readonly timer: NodeJS.Timeout | undefined;
  private readonly changing = new Set<string>();
  private asking = false;
  private linesDrawn = 0;

  constructor(
    hosts: number,
    private readonly text: TextReport,
    private readonly verbose: boolean,
  ) {
    this.board = new ProgressBoard(hosts);
    const live = process.stderr.isTTY && process.env.TERM !== 'dumb' && !verbose;
    const redraw = (): unknown => this.asking || this.draw(this.board.lines(process.stderr.columns || 80, Date.now()));
    this.timer = live ? setInterval(redraw, REDRAW_MS).unref() : undefined;
  }

  show(event: ProgressEvent): void {
    this.board.note(event, Date.now());
    if (!ROUTINE.includes(event.phase)) this.changing.add(event.host);
    if (!this.timer && (this.verbose || this.changing.has(event.host))) process.stderr.write(this.text.progress(event));
  }

  say(line: string): void {
    this.draw([]);
    process.stderr.write(`${line}\n`);
  }

  /** Not echoed. Gives nothing where there is no terminal to ask at. */
  async askSecret(question: string): Promise<string | undefined> {
    if (!process.stdin.isTTY || !process.stderr.isTTY) return undefined;
    this.asking = true;
    this.draw([]);
    const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
    const reader = createInterface({ input: process.stdin, output: nowhere, terminal: true });
    process.stderr.write(question);
    try {
      return await new Promise((resolve) => {
        reader.once('line', resolve).once('close', () => resolve(undefined));
        reader.once('SIGINT', () => {
          reader.close();
          process.kill(process.pid, 'SIGINT');
        });
      });
    } finally {
      reader.close();
      process.stderr.write('\n');
      this.asking = false;
    }
  }

  close(): void {
    clearInterval(this.timer);
    this.draw([]);
  }

  /** Replaces the lines that were drawn last, in one write so that nothing flickers. */
  private draw(lines: string[]): void {
    if (this.linesDrawn + lines.length === 0) return;
    const erase = this.linesDrawn > 0 ? `${CSI}${this.linesDrawn}F${CSI}J` : '';
    // With wrapping off, a line of wide characters still takes one row.
    process.stderr.write(`${erase}${CSI}?7l${lines.map((line) => `${line}\n`).join('')}${CSI}?7h`);
    this.linesDrawn = lines.length;
  }
}
