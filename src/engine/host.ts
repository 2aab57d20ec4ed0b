import { observe } from '../facts/facts.ts';
import { Reader } from '../facts/reader.ts';
import { error, Refusal } from '../model/finding.ts';
import type { Command, Outcome } from '../model/result.ts';
import { type Shell, TransportError } from '../transport/shell.ts';
import { apply, type HostContext } from './apply.ts';
import { assess } from './assess.ts';
import { otherOwner, propose } from './propose.ts';

async function check({ host, run, connect }: HostContext): Promise<Outcome> {
  return observe(new Reader(await connect()), (facts) => {
    const outcome = assess(host.spec, facts);
    const owner = otherOwner(run.inventory, facts);
    return owner ? { ...outcome, findings: [{ ...owner, severity: 'warning' }, ...outcome.findings] } : outcome;
  });
}

async function plan({ host, run, permissions, connect }: HostContext): Promise<Outcome> {
  return observe(new Reader(await connect()), (facts) => propose(run.inventory, host.spec, facts, permissions));
}

const COMMANDS = { check, plan, apply };

/** Never rejects: whatever befalls one host is that host's outcome. */
export async function runOnHost(command: Command, context: HostContext): Promise<Outcome> {
  const shells: Shell[] = [];
  const connect = async (): Promise<Shell> => {
    const shell = await context.connect();
    shells.push(shell);
    return shell;
  };
  try {
    context.report('reading');
    return await COMMANDS[command]({ ...context, connect });
  } catch (cause) {
    if (cause instanceof Refusal) return { status: 'refused', settings: [], findings: cause.findings };
    if (cause instanceof TransportError) return { status: 'unreachable', settings: [], findings: [cause.finding] };
    const problem = {
      message: `provision has a bug: ${cause}`,
      remedy: 'Please report it. A run that it left open is undone by the node.',
    };
    return { status: 'failed', settings: [], findings: [error('internal-error', problem)] };
  } finally {
    for (const shell of shells) shell.close();
  }
}
