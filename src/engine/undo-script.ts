// A plan backwards: the script that is stored with a run, and undoes it with no controller. See templates/undo.sh.hbs.
import { digestOf } from '../formats/digest.ts';
import { shellCommand } from '../formats/shell.ts';
import { render, shellLibrary } from '../formats/templates.ts';
import { allFiles, type FileChange, type Operation, type Plan, REBOOT_REQUIRED } from '../model/plan.ts';
import { canaryRemoval, fileCall, operationCall, restoreCall, SHARED_LIBRARY } from './primitives.ts';

export function undoScript(run: string, plan: Plan, confirmSeconds: number): string {
  const restores = (files: FileChange[] = []): string[] =>
    files.toReversed().map((file) => shellCommand(restoreCall(file, plan)));
  const calls = (operations: Operation[] = []): string[] => operations.map(operationCall).map(shellCommand);
  const marker = { path: REBOOT_REQUIRED, target: REBOOT_REQUIRED, before: null, after: render('reboot-required', {}) };
  return render('undo.sh', {
    run: shellCommand([run]),
    confirmSeconds,
    library: shellLibrary(...SHARED_LIBRARY, 'undo'),
    restorables: allFiles(plan)
      .filter((file) => !plan.trial?.files.includes(file))
      .map(({ target, before, after }) => shellCommand(['can_restore', target, digestOf(before), digestOf(after)])),
    restores: [
      ...(typeof plan.canary === 'object' ? [shellCommand(canaryRemoval(run, plan.canary))] : []),
      ...restores([...plan.files, ...(plan.state ? [plan.state] : [])]),
    ],
    boot: [...restores(plan.boot?.files), ...calls(plan.boot?.undo)],
    deselects: calls(plan.trial?.undo),
    // The trial's files can hold the entry to fall back on. They must be there for the boot back, even where the
    // promotion has removed them, and go only after it.
    trialWrites: (plan.trial?.files ?? []).map(fileCall).map(shellCommand),
    markReboot: shellCommand(fileCall({ ...marker, mode: 0o644 })),
    trialRestores: restores(plan.trial?.files),
    directories: plan.directories.toReversed().map((directory) => shellCommand(['remove_directory', directory])),
    operations: calls(plan.undo),
  });
}
