// The kubelet has no flag that only validates. But with no API server and webhook authentication on, it loads,
// merges and validates its configuration, and then exits before it touches anything.
import { isDeepStrictEqual } from 'node:util';
import type { Facts } from '../facts/facts.ts';
import { complaintIn } from '../facts/systemd/service.ts';
import { shellLibrary } from '../formats/templates.ts';
import { Refusal } from '../model/finding.ts';
import type { Rehearsal } from '../model/plan.ts';
import type { Shell } from '../transport/shell.ts';
import { base64 } from './primitives.ts';

const STAGE = '/run/rehearsal';
const EMPTY_CONFIG = 'apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n';
/** Older kubelets have not been tried in the sandbox. */
const OLDEST_MINOR = 25;
/** They name the real files, or would give it an API server. */
const LEFT_OUT =
  /^(?:config|config-dir|cert-dir|root-dir|(?:bootstrap-)?kubeconfig|lock-file|exit-on-lock-contention|log-.*)$/;
/** Any other end, such as over a certificate that only root can read, says nothing of the configuration. */
const REJECTED =
  /failed to (?:load kubelet config file|merge kubelet configs|validate kubelet (?:configuration|flags)|set feature gates)|invalid configuration|unrecognized feature gate|cannot set feature gate/i;

function inputsOf({ files, next: { kubelet } }: Facts): Rehearsal {
  const { mainFile = '', directory, dropIns } = kubelet.config;
  // Before the join there is no main file, and this is the only word that the kubelet has on our drop-in.
  const content = (mainFile && files.read(mainFile)) || EMPTY_CONFIG;
  return {
    program: kubelet.command.program,
    arguments: kubelet.flags
      // Specifiers such as %H are not expanded here, so the value would not be the real one.
      .filter(({ name, value }) => !LEFT_OUT.test(name) && !/%[a-zA-Z]/.test(value))
      .flatMap(({ words }) => words.map(({ text }) => text)),
    main: { path: mainFile, content },
    dropIns: directory ? dropIns.map((path) => ({ path, content: files.read(path) ?? '' })) : undefined,
  };
}

export function planRehearsal(before: Facts, after: Facts, restarts: boolean): Rehearsal | undefined {
  if (after.kubelet.installed.minor < OLDEST_MINOR) return undefined;
  const rehearsal = inputsOf(after);
  return restarts || !isDeepStrictEqual(rehearsal, inputsOf(before)) ? rehearsal : undefined;
}

/** Throws `Refusal` where the kubelet rejects the configuration. Where it cannot be asked, verify still follows. */
export async function rehearse(shell: Shell, { program, arguments: flags, main, dropIns }: Rehearsal): Promise<void> {
  const staged = [
    { ...main, name: 'config.yaml' },
    ...(dropIns ?? []).map((file, index) => ({ ...file, name: `conf.d/${`${index}`.padStart(6, '0')}.conf` })),
  ];
  const command = [
    ...[program, ...flags, `--config=${STAGE}/config.yaml`, ...(dropIns ? [`--config-dir=${STAGE}/conf.d`] : [])],
    ...[`--cert-dir=${STAGE}/pki`, `--root-dir=${STAGE}/root`, '--authentication-token-webhook=true'],
  ];
  const files = staged.map(({ name, content }) => `${name} ${base64(content)}`).join('\n');
  shell.load(shellLibrary('rehearse'));
  const { stdout } = await shell.run(['rehearse', shellLibrary('rehearsal-sandbox'), files, ...command]);
  const said = staged.reduce(
    (text, { name, path }) => text.replaceAll(`${STAGE}/${name}`, () => path),
    complaintIn(stdout.toString()),
  );
  if (!REJECTED.test(said)) return;
  throw new Refusal('kubelet-rejects-config', {
    message: `The node's kubelet rejects the new configuration, in a trial that changed nothing. It said: ${said}`,
    remedy: 'Mend that value, and apply again.',
  });
}
