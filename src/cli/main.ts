#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { RUN_ID } from '../model/journal.ts';
import { type Options, runCommand } from './commands.ts';
import { BAD_USAGE } from './exit-codes.ts';

const { version, description } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));

const COMMANDS = [
  ['validate', 'check an inventory offline, and list its hosts', 'inventory.yaml'],
  ['plan', 'show the diffs, reloads and restarts that apply would make', 'inventory.yaml --limit workers'],
  [
    'apply',
    'change the hosts, prove the result, and roll back what cannot be proven',
    "inventory.yaml --limit 'node*,!node3'",
  ],
  ['check', 'compare what is declared with what runs now and after a restart', 'inventory.yaml --json'],
  ['history', 'list the runs that each host has recorded, newest first', 'inventory.yaml --limit node1'],
  ['rollback', 'undo the last run that changed something', 'inventory.yaml --to 20261225T190950Z-3fa9'],
] as const;

function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

function runId(text: string): string {
  if (!RUN_ID.test(text)) throw new InvalidArgumentError('It must be a whole id from `provision history`.');
  return text;
}

/** A second --limit adds to the first. Replacing it would drop an exclusion without a word. */
function joinPatterns(pattern: string, earlier: string | undefined): string {
  return earlier === undefined ? pattern : `${earlier},${pattern}`;
}

const program = new Command('provision').description(description).version(version).exitOverride();

for (const [name, summary, example] of COMMANDS) {
  const command = program
    .command(name)
    .description(summary)
    .argument('<inventory>', 'the inventory file')
    .option('--limit <pattern>', 'hosts, groups or globs, separated by commas; ! excludes', joinPatterns)
    .option('--json', 'print one JSON document')
    .addHelpText('after', `\nExample:\n  provision ${name} ${example}`)
    .action(async (file: string, options: Options) => {
      process.exitCode = await runCommand(name, file, options);
    });
  if (name === 'validate') continue;
  command
    .option('--concurrency <n>', 'how many hosts at once', positiveInteger, 10)
    .option('--verbose', 'show every setting, every diff and all progress');
  if (name === 'check' || name === 'history') continue;
  if (name === 'rollback') command.option('--to <run>', 'keep this run, and undo all that came after it', runId);
  command
    .option('--disrupt', 'allow changes that recreate running pods')
    .option('--reboot', 'boot a changed kernel command line; with pods, needs --disrupt too')
    .option('--take-over', 'take a node from the inventory that it answers to');
}

// A reader that has gone, such as `head`, must not cut a run short.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (cause: NodeJS.ErrnoException) => {
    if (cause.code !== 'EPIPE') throw cause;
  });
}

try {
  await program.parseAsync();
} catch (cause) {
  if (!(cause instanceof CommanderError)) throw cause;
  process.exitCode = cause.exitCode === 0 ? 0 : BAD_USAGE;
}
