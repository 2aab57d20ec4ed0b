// The kubelet's command line.
import { flagRemovedIn } from './removed-flags.ts';

/** The first and last minor version that has a flag. */
export interface Lifetime {
  since?: number;
  until?: number;
}

/** The flags that an inventory may declare: those whose setting has no other spelling. */
export const DECLARABLE_FLAGS: ReadonlyMap<string, Lifetime> = new Map(
  Object.entries<Lifetime>({
    'bootstrap-kubeconfig': {},
    'cert-dir': {},
    'cloud-config': {},
    'cloud-provider': {},
    'container-runtime': {},
    containerd: {},
    'exit-on-lock-contention': {},
    'experimental-allocatable-ignore-eviction': {},
    'experimental-mounter-path': {},
    'hostname-override': {},
    'housekeeping-interval': {},
    'image-credential-provider-bin-dir': { since: 20 },
    'image-credential-provider-config': { since: 20 },
    'keep-terminated-pod-volumes': {},
    kubeconfig: {},
    'lock-file': {},
    'maximum-dead-containers': {},
    'maximum-dead-containers-per-container': {},
    'minimum-container-ttl-duration': {},
    'node-ip': {},
    'node-labels': {},
    'pod-infra-container-image': {},
    'register-schedulable': {},
    'root-dir': {},
    'runtime-cgroups': {},
    v: {},
    vmodule: {},
  }).map(([name, lifetime]) => {
    const removed = flagRemovedIn(name);
    return [name, removed === undefined ? lifetime : { ...lifetime, until: removed - 1 }];
  }),
);

export interface Flag<Word> {
  name: string;
  value: string;
  /** One word for `--a=b`, two for `--a b`. */
  words: [Word, ...Word[]];
}

/** The kubelet takes no positional argument, so a word that is not a flag is the value of the flag before it. */
export function parseFlags<Word extends { text: string }>(words: readonly Word[]): Flag<Word>[] {
  const flags: Flag<Word>[] = [];
  let open: Flag<Word> | undefined;
  for (const word of words) {
    const match = /^--([^=]+)(?:=(.*))?$/s.exec(word.text) ?? /^-([a-z])(?:=?(.+))?$/s.exec(word.text);
    if (match) {
      const flag: Flag<Word> = {
        name: (match[1] ?? '').replaceAll('_', '-'),
        value: match[2] ?? 'true',
        words: [word],
      };
      flags.push(flag);
      open = match[2] === undefined ? flag : undefined;
    } else if (open) {
      open.value = word.text;
      open.words.push(word);
      open = undefined;
    }
  }
  return flags;
}

export function lastFlag<Word>(flags: readonly Flag<Word>[], name: string): Flag<Word> | undefined {
  return flags.findLast((flag) => flag.name === name);
}
