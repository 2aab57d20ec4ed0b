#!/usr/bin/env node

import { Command, CommanderError, Option } from 'commander';
import type { Command as HostCommand } from '../model/result.ts';
import { shipped } from '../util/shipped.ts';
import { addHost, joinPatterns, minorVersion, positiveInteger, runId, runMessage } from './arguments.ts';
import { runCommand } from './commands.ts';
import { BAD_USAGE } from './exit-codes.ts';
import type { CommandName, Options } from './options.ts';

const { version, description } = JSON.parse(shipped('package.json'));

const program = new Command('provision').description(description).version(version).exitOverride();

const INVENTORY = ['<inventory>', 'the inventory file'] as const;
const METRICS_FILE = ['--metrics-file <path>', 'also write the results to this file, for Prometheus'] as const;

function described(name: CommandName, summary: string, example: string): Command {
  return program.command(name).description(summary).addHelpText('after', `\nExample:\n  provision ${name} ${example}`);
}

async function run(name: CommandName, file: string | undefined, options: Options): Promise<void> {
  process.exitCode = await runCommand(name, file, options);
}

function subcommand(name: CommandName, summary: string, example: string): Command {
  return described(name, summary, example)
    .option(
      '--limit <pattern>',
      "hosts, groups (Ansible's too) or globs, separated by commas; ! excludes, & intersects",
      joinPatterns,
    )
    .option('--json', 'print one JSON document')
    .action((file: string | undefined, options: Options) => run(name, file, options));
}

/** A command that contacts hosts. */
function reading(name: HostCommand, summary: string, example: string): Command {
  return subcommand(name, summary, example)
    .option('--local', 'run on this machine, with no SSH; needs root')
    .option('--ask-sudo-password', 'ask once for the password that sudo wants')
    .option('--concurrency <n>', 'the most hosts at once', positiveInteger, 10)
    .option('--verbose', 'show all details and all progress');
}

/** One that changes them, or plans to. */
function changing(name: HostCommand, summary: string, example: string): Command {
  return reading(name, summary, example)
    .argument(...INVENTORY)
    .option('--disrupt', 'allow changes that recreate running pods')
    .addOption(
      // A reboot of this machine would end the process that has to verify it.
      new Option(
        '--reboot',
        'boot a changed kernel command line; with pods, needs rollout.drain or --disrupt too',
      ).conflicts(name === 'plan' ? [] : 'local'),
    )
    .option('--take-over', 'take over a node that another inventory manages');
}

/** One that also works with no inventory. */
function anyHost(name: HostCommand, summary: string, example: string): Command {
  const host = new Option('--host <address>', '[USER@]HOST[:PORT], in place of an inventory; can be repeated');
  return reading(name, summary, example)
    .argument('[inventory]', "the inventory file, or one of Ansible's")
    .addOption(host.argParser(addHost).conflicts('local'));
}

subcommand('validate', 'check an inventory offline, and list its hosts', 'inventory.yaml').argument(...INVENTORY);
changing('plan', 'show the diffs, reloads and restarts that apply would make', 'inventory.yaml --limit workers')
  .option('--out <file>', 'also save the plan, for apply --plan')
  .option('--detailed-exitcode', 'exit 0 for nothing to do, 2 for changes, 1 for a host that apply could not change');
changing(
  'apply',
  'change the hosts, prove the result, and undo what cannot be proven',
  "inventory.yaml --limit 'node*,!node3'",
)
  .option('--plan <file>', 'refuse any change that is not in this saved plan')
  .option('--message <text>', 'record this in the history, such as a commit or a ticket', runMessage);
reading('check', 'compare what is declared with what runs now and after a restart', 'inventory.yaml --json')
  .argument('[inventory]', 'the inventory file; without one, --local checks what was last applied')
  .option(...METRICS_FILE)
  .option('--node-condition', "with --local, also set the Node's condition NodeConfigurationProblem")
  .addOption(
    new Option('--fail-on <severity>', 'also exit 2 for a finding of this severity or worse').choices([
      'error',
      'warning',
    ]),
  );
anyHost('doctor', 'find what is wrong with a node, and the file that causes it', '--host ops@node7')
  .option('--kubernetes <version>', 'also find what that kubelet would reject', minorVersion)
  .option(...METRICS_FILE);
anyHost('survey', 'show where the hosts differ, declared or not, with file and line', 'ansible/hosts.ini').addOption(
  new Option('--print-inventory', 'print an inventory of the nodes as they are').conflicts('json'),
);
anyHost('explain', 'show every file and flag that sets a key, and the winner', 'inventory.yaml kubelet.config.maxPods')
  .argument('[key]', 'such as kubelet.config.maxPods, cgroup.driver or kernel.sysctl.vm.swappiness')
  .usage('[options] [inventory] <key>')
  .action(async (first: string | undefined, second: string | undefined, options: Options, command: Command) => {
    // commander allows no optional argument before a required one.
    const [file, key] = second === undefined && (options.host || options.local) ? [undefined, first] : [first, second];
    if (key === undefined) command.error("error: missing required argument 'key'");
    await run('explain', file, { ...options, key });
  });
anyHost('history', 'list the runs that each host has recorded, newest first', 'inventory.yaml --limit node1');
changing('rollback', 'undo the last run that changed something', 'inventory.yaml --to 20261225T190950Z-3fa9')
  .option('--to <run>', 'keep this run, and undo all that came after it', runId)
  .option('--dry-run', 'show what it would do, and change nothing');

described(
  'cloud-init',
  'print user data that configures a new node at its first boot',
  "inventory.yaml --group workers --then 'kubeadm join ...'",
)
  .argument(...INVENTORY)
  .addOption(new Option('--group <name>', 'for any new member of this group').conflicts('limit'))
  .option('--limit <host>', 'for this one host')
  .option('--merge <file>', 'your own cloud-config, to include in the user data')
  .option('--then <command>', 'a shell command to run once, after a verified bootstrap')
  .action((file: string, { then, ...options }: Options & { then?: string }) =>
    run('cloud-init', file, { ...options, thenCommand: then }),
  );
described('bootstrap', 'apply one resolved spec to this machine, through a reboot if it needs one', 'inventory.json')
  .argument('[file]', 'an inventory with one host')
  .option('--then-script <file>', 'a shell script to run once, after the commit')
  .option('--disrupt', 'allow changes that recreate running pods')
  .option('--take-over', 'take over the node if another inventory manages it')
  .option('--json', 'print one JSON document')
  .addOption(new Option('--resume').hideHelp())
  .action((file: string | undefined, options: Options, command: Command) => {
    if (file === undefined && !options.resume) command.error("error: missing required argument 'file'");
    return run('bootstrap', file, { ...options, local: true, reboot: true });
  });

// Output that cannot be written must not cut a run short. A reader that has gone, such as `head`, is no failure either.
process.stderr.on('error', () => {});
process.stdout.on('error', () => {});
process.stdout.once('error', ({ code, message }: NodeJS.ErrnoException) => {
  if (code === 'EPIPE') return;
  process.stderr.write(`The results could not be written to stdout: ${message}. The command itself ran to its end.\n`);
  process.once('exit', () => {
    process.exitCode = 1;
  });
});

program.parseAsync().catch((cause) => {
  if (!(cause instanceof CommanderError)) throw cause;
  process.exitCode = cause.exitCode === 0 ? 0 : BAD_USAGE;
});
