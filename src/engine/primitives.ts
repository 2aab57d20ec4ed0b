// A plan as calls to the functions of templates/shell, forwards and backwards.
import { createHash } from 'node:crypto';
import { shellCommand } from '../formats/shell.ts';
import { render, shellLibrary } from '../formats/templates.ts';
import type { FileChange, Operation, Plan } from '../model/plan.ts';

export function digestOf(content: string | null): string {
  return content === null ? 'absent' : createHash('sha256').update(content).digest('hex');
}

export function base64(content: string): string {
  return Buffer.from(content).toString('base64');
}

/** The state file is restored like any other. A file's place here names its backup. */
export function allFiles({ files, state }: Plan): FileChange[] {
  return state ? [...files, state] : files;
}

export function fileCall({ target, before, after, mode }: FileChange): string[] {
  if (after === null) return ['remove_file', target, digestOf(before)];
  return ['write_file', target, digestOf(before), mode?.toString(8) ?? '', base64(after)];
}

export function operationCall(operation: Operation): string[] {
  switch (operation.kind) {
    case 'stop-unit':
      return ['stop_unit', operation.unit];
    case 'restart-unit':
      return ['restart_unit', operation.unit];
    case 'reload-systemd':
      return ['reload_systemd'];
    case 'reload-logind':
      return ['reload_logind', `${operation.awaitSeconds}`];
    case 'stop-pods':
      return ['stop_pods', operation.socket, operation.stateDirectory, operation.except ?? ''];
    case 'discard-checkpoint':
      return ['discard_checkpoint', operation.path];
  }
}

export function undoScript(run: string, plan: Plan): string {
  const restores = allFiles(plan).map(({ target, before, after }, number) => [
    'restore_file',
    `${number}`,
    target,
    digestOf(before),
    digestOf(after),
  ]);
  const directories = plan.directories.map((directory) => ['remove_directory', directory]);
  return render('undo.sh', {
    run: shellCommand([run]),
    library: shellLibrary('cri', 'change', 'undo'),
    restores: [...directories, ...restores].reverse().map(shellCommand),
    operations: plan.undo.map(operationCall).map(shellCommand),
  });
}
