// What a modelled node answers to the requests that only read.
import { constants } from 'node:fs';
import { encodeCri } from '../../../src/kubernetes/cri.ts';
import { lines } from '../files.ts';
import type { Node } from '../node.ts';

const FORMATS = { file: constants.S_IFREG, directory: constants.S_IFDIR, other: constants.S_IFCHR };

function described({ files }: Node, [separator, , ...queries]: string[]): string {
  const paths = queries.flatMap((query) => {
    const [, kind, path] = /^(\w+):(.*)$/s.exec(query);
    return kind === 'list' ? [path, ...files.list(path).map((entry) => entry.path)] : [path];
  });
  const contents = paths.flatMap((path) => files.stat(path)?.bytes?.toString() ?? []);
  const records = paths
    .flatMap((path) => {
      const { kind, link, bytes, mode, owner, changedAt, identity } = files.stat(path) ?? {};
      const status =
        kind in FORMATS &&
        `${(FORMATS[kind] | mode).toString(16)} ${owner.replace(':', ' ')} ${changedAt} ${identity} 1`;
      return Object.entries({ link, content: bytes && '', changed: changedAt, status: status || undefined })
        .filter(([, answer]) => answer !== undefined)
        .flatMap(([what, answer]) => [what, path, answer]);
    })
    .map((field) => `${field}${separator}`)
    .join('');
  return [records, ...contents, ''].join(`${separator}=\0`);
}

function shown({ system }: Node, name: string): string {
  const service = [system.kubelet, system.containerd].find((one) => one.name === name);
  if (!service) return 'LoadState=not-found\nActiveState=inactive';
  return [
    `Id=${name}`,
    `LoadState=${service.loadState}`,
    `ActiveState=${service.activeState}`,
    `MainPID=${service.pid}`,
    `InvocationID=${service.invocation}`,
    `ExecMainStartTimestampMonotonic=${service.startedAtUptime * 1e6}`,
    'WantedBy=multi-user.target',
  ].join('\n');
}

function criStatus({ containerd: { cri } }: Node): Buffer | undefined {
  const runtimes = [...(cri?.handlers ?? [])].map(([name, { type, driver }]) => [
    name,
    { runtimeType: type, options: { SystemdCgroup: driver === 'systemd' } },
  ]);
  const config = JSON.stringify({ containerd: { runtimes: Object.fromEntries(runtimes) } });
  return cri && encodeCri('StatusResponse', { info: { config } });
}

const separated = (words: string[] | undefined) => words?.map((word) => `${word}\0`).join('');

/** Undefined for a request that fails. `name` tells one machine from another. */
export function answerOf(node: Node, name: string, request: string[]): string | Buffer | undefined {
  const { system, kubelet, containerd, logind, files } = node;
  const words = request[0] === 'timeout' && request[1] === '-k' ? request.slice(4) : request;
  const rest = words.slice(1);
  const script: [RegExp, () => string | Buffer | undefined][] = [
    [/^describe /, () => described(node, rest)],
    [/^identify /, () => lines(name, name, ...rest.filter((path) => files.stat(path)))],
    [/^existing_paths /, () => lines(...rest.filter((path) => files.stat(path)))],
    [/^(?:missing_programs |true$)/, () => ''],
    [/^date /, () => `${system.now}`],
    [/^cat \/proc\/uptime/, () => lines(`${system.uptime} 0`, 'Filename')],
    [/^systemctl --version/, () => `systemd ${system.systemdVersion}`],
    [
      /^systemctl show /,
      () =>
        words
          .slice(4)
          .map((unit) => shown(node, unit))
          .join('\n\n'),
    ],
    [/InhibitDelayMaxUSec$/, () => `t ${logind.seconds * 1e6}`],
    [/ListInhibitors$/, () => lines(...logind.lockHolders.map((pid) => `"shutdown" "kubelet" "" "delay" 0 ${pid}`))],
    [/kubelet --version/, () => `Kubernetes v${kubelet.installed.version}`],
    [
      /^cat \/proc\/\d+\/cmdline/,
      () =>
        separated(
          kubelet.process && [
            'kubelet',
            ...kubelet.process.flags.flatMap((flag) => flag.words.map(({ text }) => text)),
          ],
        ),
    ],
    [new RegExp(`^cat /proc/${node.system.kubelet.pid}/environ`), () => separated(kubelet.process?.environment)],
    [/^cat \/proc\/\d+\/environ/, () => ''],
    [/^stat .*\/exe$/, () => '/usr/bin/kubelet 0'],
    [/^(?:curl .*healthz|holds_socket .*)$/, () => (kubelet.healthy ? 'ok' : undefined)],
    [/containerd --version/, () => `containerd ${containerd.installed.version.join('.')}`],
    [/ config dump$/, () => ''],
    [/^cri_status /, () => criStatus(node)],
    [/^list_containers /, () => lines(...containerd.containers.map((layout) => `${layout} 1`))],
  ];
  const found = script.find(([pattern]) => pattern.test(words.join(' ')));
  if (found) return found[1]();
  const { ok, text } = node.questions.ask(...words);
  return ok ? text : undefined;
}
