// A plan as the list of changes that both the text and the JSON report show.
import { structuredPatch } from 'diff';
import type { Impact, Operation } from '../model/operations.ts';
import { describeOperation } from '../model/operations.ts';
import { disruptsPods, type FileChange, type Plan, type PlannedAction, stagesOf } from '../model/plan.ts';
import { mayHoldSecret } from '../model/secrets.ts';
import { isOwnName } from '../util/drop-in-order.ts';
import type { Json } from '../util/json.ts';
import { HIDDEN, redactValue } from '../util/redact.ts';
import { redactFile } from './secrets.ts';
import { show } from './words.ts';

type Proof = 'try-canary' | 'no-canary' | 'pull-image' | 'try-handler' | 'ask-registry' | 'verify-command';

export type Change = { impact: Impact; summary: string } & (
  | { kind: 'withdraw-setting'; key: string; was: Json; becomes: Json }
  | { kind: 'create-file' | 'edit-file' | 'remove-file'; path: string; diff: string }
  | { kind: Operation['kind']; unit?: string; reasons: string[]; pods?: string[] }
  | { kind: 'record-inventory' | 'drain' | Proof }
);

/** Of a line that may hold a secret, only the name before its value is shown. */
function withoutSecrets(lines: string[], written: string, secrets: string[]): string[] {
  return written.split(/\r?\n/).map((line, index) => {
    if (!mayHoldSecret(line, secrets)) return lines[index] ?? '';
    const [name = ''] = /^\s*[\w.-]+\s*[=:] ?/.exec(line) ?? [];
    return (mayHoldSecret(name, secrets) ? '' : name) + HIDDEN;
  });
}

/** Our drop-in notes a digest of the kubelet's command line, against which a hidden flag could be guessed. */
function withoutDigest(line: string): string {
  return line.replace(/^(# .* repeats the unit's own) \([\da-f]+\)/, '$1');
}

function diffOf({ path, sensitive, secrets = [], ...file }: FileChange): string {
  if (sensitive) return HIDDEN;
  const [before, after] = [file.beforeKind ? '' : file.before, file.afterKind ? '' : file.after];
  // Other people's files hold registry passwords and proxies, so of those only the changed lines are shown.
  const context = isOwnName(path) ? 3 : 0;
  const { hunks } = structuredPatch(path, path, before ?? '', after ?? '', '', '', { context });
  const shown = (text: string): string[] => withoutSecrets(redactFile(text), text, secrets).map(withoutDigest);
  const [old, fresh] = [shown(before ?? ''), shown(after ?? '')];
  return hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => {
      let [oldAt, newAt] = [oldStart - 1, newStart - 1];
      const marked = lines
        .filter((line) => !line.startsWith('\\'))
        .map((line) => {
          const text = line.startsWith('+') ? fresh[newAt] : old[oldAt];
          if (!line.startsWith('+')) oldAt++;
          if (!line.startsWith('-')) newAt++;
          return line.charAt(0) + (text ?? '');
        });
      // In a unified diff an empty range names the line before it.
      const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
      return [`@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`, ...marked];
    })
    .join('\n');
}

function fileChange(file: FileChange, remark: string): Change {
  const { path, before, beforeKind, after, afterKind, mode, owner } = file;
  const verb = before === null ? 'create' : after === null ? 'remove' : 'edit';
  const octal = `mode ${mode?.toString(8).padStart(4, '0')}`;
  const changesMode = mode !== undefined && before !== null && !isOwnName(path) && file.secrets;
  const attributes = owner === undefined ? (changesMode ? ` (${octal})` : '') : ` (${octal}, owner ${owner})`;
  const kind = after === null ? beforeKind : afterKind;
  const subject = `${kind ? `the ${kind} ` : ''}${path}${afterKind === 'link' ? ` to ${after}` : ''}`;
  return {
    kind: `${verb}-file`,
    impact: 'none',
    summary: `${verb} ${subject}${attributes}${remark}`,
    path,
    diff: diffOf(file),
  };
}

function actionChange(action: PlannedAction, { pods = [] }: Plan): Change {
  const { kind, impact, reasons } = action;
  return {
    kind,
    impact,
    summary: describeOperation(action),
    unit: 'unit' in action ? action.unit : undefined,
    reasons,
    pods: disruptsPods(action) ? pods.map(({ name }) => name) : undefined,
  };
}

function proofsOf({ canary, whyNoCanary, runtimeTrials, commands = [] }: Plan): Change[] {
  const proof = (kind: Proof, summary: string): Change => ({
    kind,
    impact: 'none',
    summary,
  });
  const { pull, handlers = [], endpoints = [] } = runtimeTrials ?? {};
  return [
    ...endpoints.map(({ registry, url }) => proof('ask-registry', `ask ${url}, for ${registry}`)),
    ...(pull ? [proof('pull-image', 'pull the sandbox image, unless the node has it')] : []),
    ...handlers.map((name) => proof('try-handler', `run a sandbox with the handler ${name}`)),
    ...(canary ? [proof('try-canary', 'try a canary pod')] : []),
    ...(whyNoCanary ? [proof('no-canary', `try no canary pod: ${whyNoCanary}`)] : []),
    ...commands.map((_, index) => proof('verify-command', `run verify.commands[${index}]`)),
  ];
}

export const DRAIN: Change = {
  kind: 'drain',
  impact: 'recreate-pods',
  summary: 'cordon and drain the node, and uncordon it once it is Ready again',
};

export function changesOf(plan: Plan | undefined): Change[] {
  if (!plan) return [];
  const changes: Change[] = [
    ...(plan.drains ? [DRAIN] : []),
    ...plan.removals.map(({ key, ...removal }): Change => {
      const [was, becomes] = [redactValue(key, removal.was), redactValue(key, removal.becomes)];
      // Where no file decides the new value, the node may still have one.
      const values =
        becomes === null ? `, which was declared as ${show(was)}` : `: ${show(was)} becomes ${show(becomes)}`;
      const summary = `withdraw ${key}${values}`;
      return { kind: 'withdraw-setting', impact: 'none', summary, key, was, becomes };
    }),
    ...stagesOf(plan).flatMap((stage) => [
      ...stage.files.map((file) => fileChange(file, stage.name === 'trial' ? ', for the trial only' : '')),
      ...stage.actions.map((action) => actionChange(action, plan)),
    ]),
  ];
  const recordOnly: Change = {
    kind: 'record-inventory',
    impact: 'none',
    summary: "record the inventory's name and settings on the node",
  };
  return [...(changes.length === 0 && plan.state ? [recordOnly] : changes), ...proofsOf(plan)];
}
