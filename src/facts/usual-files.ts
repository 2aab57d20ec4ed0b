import { lastFlag, parseFlags } from '../kubernetes/kubelet/flags.ts';
import { CONTAINERD, KUBELET } from '../model/daemons.ts';
import { DEFAULT_MAIN_FILE } from './containerd/config-files.ts';
import { resolveContainerd, USUAL_CONTAINERD } from './containerd/next.ts';
import { absolute, type FileTree } from './file-tree.ts';
import { walkDropIns } from './kubelet/config-files.ts';
import { PRIVATE_DIRECTORY, USUAL_CONFIG, USUAL_DIRECTORY, USUAL_ENVIRONMENT_FILES } from './kubelet/unread.ts';
import { resolveLogind } from './logind.ts';
import { runsNodeadm } from './nodeadm/layout.ts';
import { LIBRARY_CACHE } from './recorded-answers.ts';
import { resolveRecords } from './records.ts';
import { resolveCommand } from './systemd/command.ts';
import { startMarkerOf } from './systemd/service.ts';
import { SYSTEMD_ANALYZE } from './systemd/skipped-directives.ts';
import { resolveUnit } from './systemd/unit.ts';

const READ = [
  '/proc/sys/kernel/hostname',
  ...[USUAL_CONFIG, DEFAULT_MAIN_FILE, ...USUAL_ENVIRONMENT_FILES],
  ...['cpu_manager_state', 'memory_manager_state'].map((name) => `/var/lib/kubelet/${name}`),
];
const LISTED = [USUAL_DIRECTORY, PRIVATE_DIRECTORY, '/etc/containerd/conf.d'];
const LOOKED_AT = [
  ...['/usr/bin', '/usr/local/bin'].flatMap((folder) => [`${folder}/kubelet`, `${folder}/containerd`]),
  ...[KUBELET, CONTAINERD].map(startMarkerOf),
  ...['/etc/kubernetes/kubelet.conf', LIBRARY_CACHE, SYSTEMD_ANALYZE],
];

export function touchUsualFiles(files: FileTree): void {
  for (const path of READ) files.read(path);
  for (const path of LISTED) files.list(path);
  for (const path of LOOKED_AT) files.stat(path);
  resolveLogind(files, Infinity);
  resolveRecords(files);
  runsNodeadm(files);
  const command = resolveCommand(files, resolveUnit(files, KUBELET));
  const flags = parseFlags(command?.arguments ?? []);
  const [config, directory] = ['config', 'config-dir'].map((name) => lastFlag(flags, name)?.value);
  if (config) files.read(absolute(config));
  if (directory) walkDropIns(files, absolute(directory));
  resolveContainerd(files, USUAL_CONTAINERD);
}
