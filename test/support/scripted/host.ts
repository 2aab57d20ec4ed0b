// A modelled node behind a scripted shell, for the order of a command's requests and what it makes of their answers.
// It proves nothing of templates/shell or of a real daemon: molecule-like/ does that.
import { isDeepStrictEqual } from 'node:util';
import { rulesOf } from '../../../src/model/operations.ts';
import type { Reply, Shell } from '../../../src/transport/shell.ts';
import { DIRECTORY, type Disk } from '../files.ts';
import { bootNode, edited, type Node, type NodeOptions, staged, withLive } from '../node.ts';
import { answerOf } from './reads.ts';

const STATE = '/var/lib/provision';
const [BUSY, CLOSED] = [75, 76];

const INSTALLED: Disk = {
  '/usr/bin/kubelet': '',
  '/usr/bin/containerd': '',
  '/run/systemd/system': DIRECTORY,
};

export const answer = (stdout: string | Buffer = '', code = 0, stderr = ''): Reply => ({
  code,
  stdout: Buffer.from(stdout),
  stderr,
});
export const failure = (stderr: string, code = 1) => answer('', code, stderr);
const decoded = (text: string) => Buffer.from(text, 'base64').toString();

/** It may change the host, throw, or answer in the host's place. `proceed` lets the host answer first. */
type Handler = (proceed: () => Reply) => Reply | undefined;

export class ScriptedHost {
  node: Node;
  /** The requests that changed something, without their numbers and contents. */
  readonly writes: string[] = [];
  readonly requests: string[] = [];
  loginWorks = true;
  private readonly handlers: { pattern: RegExp; handler: Handler; times: number }[] = [];
  private clock = Date.now();
  private lastStep = 0;

  constructor(
    readonly name = 'node1',
    options: NodeOptions = {},
  ) {
    this.node = bootNode({ ...options, files: { ...INSTALLED, ...options.files } });
  }

  /** For the next `times` requests that match. */
  on(pattern: RegExp, handler: Handler, times = 1): this {
    this.handlers.push({ pattern, handler, times });
    return this;
  }

  statusOf(run: string): string | undefined {
    return this.node.files.read(`${STATE}/runs/${run}/status`)?.trim();
  }

  put(files: Disk): void {
    this.node = edited(this.node, files);
  }

  connect(): Shell {
    let run = '';
    return {
      load(source) {
        run = /use_run (\S+)$/.exec(source)?.[1] ?? run;
      },
      close() {},
      run: async (request) => {
        const words = [...request];
        this.keepTime();
        this.requests.push(words.join(' '));
        const hook = this.handlers.find(({ pattern, times }) => times > 0 && pattern.test(words.join(' ')));
        let reply: Reply | undefined;
        const proceed = () => {
          reply ??= this.write(run, words) ?? this.read(words);
          return reply;
        };
        if (hook) hook.times--;
        return hook?.handler(proceed) ?? proceed();
      },
    };
  }

  /** As the undo script does: the old files, and then the recorded operations. */
  undo(run: string, reason = ''): void {
    const folder = `${STATE}/runs/${run}`;
    const { files, undo } = this.recordOf(run);
    const old = files.map(({ target }, number) => ({
      target,
      after: this.node.files.read(`${folder}/old/${number}`) ?? null,
    }));
    this.writes.push(`undo ${run}`);
    this.node = staged(this.node, { files: old, actions: undo });
    this.put({ [`${folder}/undo.log`]: `${reason}\n`, [`${folder}/reason`]: `${reason}\n` });
    this.setStatus(run, 'undone');
  }

  /** Leaves an open run with nothing to watch over it. */
  stopWatchdog(run: string): void {
    this.put({ [`/run/systemd/units/invocation:provision-switch-${run}.service`]: null });
  }

  private keepTime(): void {
    const [passed, { uptime, now }] = [(Date.now() - this.clock) / 1000, this.node.system];
    this.clock = Date.now();
    this.node = withLive(this.node, { system: { uptime: uptime + passed, now: now + passed } });
  }

  private read(words: string[]): Reply {
    const output = answerOf(this.node, this.name, words);
    return output === undefined ? failure(`${words[0]} failed`) : answer(output);
  }

  private recordOf(run: string) {
    return JSON.parse(this.node.files.read(`${STATE}/runs/${run}/run.json`));
  }

  private setStatus(run: string, status: string): void {
    this.put({ [`${STATE}/runs/${run}/status`]: `${status}\n` });
    if (status !== 'open') this.stopWatchdog(run);
  }

  private stateOf(run: string): Reply {
    return answer(`${this.node.files.read(`${STATE}/runs/${run}/undo.log`) ?? ''}${this.statusOf(run) ?? ''}\n`);
  }

  private take(run: string, holder: string, asSeen: string): Reply | undefined {
    const { latestRun = '', latestStatus = '' } = this.node.records;
    if (asSeen !== `${latestRun} ${latestStatus}`) return answer(this.node.files.read(`${STATE}/latest/holder`), BUSY);
    this.put({ [`${STATE}/latest`]: { link: `runs/${run}` }, [`${STATE}/runs/${run}/holder`]: holder });
    return undefined;
  }

  /** Undefined for a request that is none of run.sh's. */
  private write(run: string, [name, ...rest]: string[]): Reply | undefined {
    const folder = `${STATE}/runs/${run}`;
    switch (name) {
      case 'expect_writable':
      case 'prepare_run':
      case 'discard_run':
        return answer();
      case 'back_up':
        this.put({ [`${folder}/old/${rest[0]}`]: this.node.disk[rest[1]] });
        return answer();
      case 'store':
        this.put({ [rest[0]]: decoded(rest[1]) });
        return answer();
      case 'open_run': {
        const busy = this.take(run, rest[0], rest[1]);
        if (busy) return busy;
        const number = `${this.node.files.list(`${STATE}/runs`).length}\n`;
        this.put({
          [`${folder}/number`]: number,
          [`/run/systemd/units/invocation:provision-switch-${run}.service`]: '',
        });
        this.setStatus(run, 'open');
        this.lastStep = 0;
        this.writes.push('open');
        return answer();
      }
      case 'within_run':
        if (this.statusOf(run) !== 'open') return failure('', CLOSED);
        if (Number(rest[0]) > this.lastStep) this.change(run, rest.slice(1));
        this.lastStep = Number(rest[0]);
        return answer();
      case 'undo_run':
        if (this.statusOf(run) === 'open') this.undo(run, rest[0]);
        return this.stateOf(run);
      case 'run_state':
        return this.stateOf(run);
      case 'reject_undo':
        this.setStatus(run, 'undo-failed');
        return answer();
      case 'sh': {
        const busy = this.take(run, rest[2], rest[3]);
        if (!busy) this.undo(run, `Undone by ${rest[2]}.`);
        return busy ?? answer();
      }
      default:
        return undefined;
    }
  }

  private change(run: string, call: string[]): void {
    const [name, path, ...rest] = call;
    const perform = (stage) => {
      this.node = staged(this.node, { files: [], actions: [], ...stage });
    };
    if (name === 'store') this.put({ [path]: decoded(rest[0]) });
    else if (name === 'make_directory') this.put({ [path]: DIRECTORY });
    else if (name === 'run_check') this.writes.push(`check ${decoded(rest[0])}`);
    else if (name === 'commit_run') {
      this.writes.push('commit');
      this.setStatus(run, 'committed');
    } else if (name === 'write_file') {
      const [, mode, , content] = rest;
      this.writes.push(`write ${path}`);
      perform({ files: [{ target: path, after: decoded(content), mode: Number.parseInt(mode, 8) || undefined }] });
    } else if (name === 'remove_file') {
      this.writes.push(`remove ${path}`);
      perform({ files: [{ target: path, after: null }] });
    } else if (name !== 'note' && name !== 'settle_boot') {
      const bare = name === 'act_on' ? rest : call;
      const action = this.recordOf(run).actions.find((one) => isDeepStrictEqual(rulesOf(one).call, bare));
      this.writes.push(rulesOf(action).summary);
      perform({ actions: [action] });
    }
  }
}
