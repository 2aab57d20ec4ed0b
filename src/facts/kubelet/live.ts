// What the running kubelet uses. Root on a worker may not read /configz, so its configuration is worked out
// from the inputs that it started with: either a run wrote down what they gave, or they are unchanged.

import { parseVersion } from '../../formats/version.ts';
import { type ConfigKey, lookUp, nameOf, splitField } from '../../kubernetes/kubelet/config-keys.ts';
import { FIELDS } from '../../kubernetes/kubelet/fields.ts';
import { type Flag, parseFlags } from '../../kubernetes/kubelet/flags.ts';
import { KUBELET } from '../../model/daemons.ts';
import { inferred, type Live, observed, UNKNOWN } from '../../model/setting.ts';
import type { StartedRecord } from '../../model/state.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { ageByClock } from '../file-age.ts';
import type { FileTree } from '../file-tree.ts';
import type { Look } from '../look.ts';
import type { NodeFiles } from '../node-files.ts';
import type { Reader } from '../reader.ts';
import { resolveRecords } from '../records.ts';
import type { System } from '../system.ts';
import { hasSpecifier } from '../systemd/command.ts';
import { findProgram, versionIn } from '../systemd/program.ts';
import { complaintIn, readComplaint } from '../systemd/service.ts';
import { plainValues, resolveUnit } from '../systemd/unit.ts';
import { type KubeletConfig, resolveConfig } from './config.ts';
import { type KubeletCrashes, readCrashes } from './crashes.ts';
import type { InstalledKubelet } from './next.ts';

/** The last thing that the container manager creates as it starts. The path ignores --root-dir. */
const DEVICE_PLUGIN_SOCKET = '/var/lib/kubelet/device-plugins/kubelet.sock';
/** Asked at once, since the address is known only a round trip later. */
export const USUAL_HEALTHZ = 'http://127.0.0.1:10248/healthz';
const LONG_UP_SECONDS = 300;

export interface KubeletProcess extends Omit<StartedRecord['kubelet'], 'invocation'> {
  minor: number;
  flags: Flag<{ text: string }>[];
  environment: string[];
  /** Where only the main file has changed since the start: what the drop-ins decide, by the name of each key. */
  decidedAbove?: Map<string, Json>;
}

export interface LiveKubelet extends KubeletCrashes {
  installed: InstalledKubelet;
  process?: KubeletProcess;
  healthy: boolean;
  /** Its own words, where it is not healthy. */
  complaint?: string;
}

export function liveConfigValue({ process, healthy, crashLooping }: LiveKubelet, key: ConfigKey): Live<Json> {
  if (!process) return observed(null);
  // A kubelet that is not healthy may be about to exit over this very value.
  if (!healthy || crashLooping) return UNKNOWN;
  const value = process.config ? lookUp(process.config, key) : process.decidedAbove?.get(nameOf(key));
  return value === undefined ? UNKNOWN : inferred(value);
}

async function readInstalled(look: Look): Promise<InstalledKubelet & { inode: string }> {
  const program = await findProgram(look, 'kubelet');
  // The kubelet parses every flag before it acts on --version, so this also tries the flags. --version goes
  // first, where no other flag can take it for its value.
  const tried = await program.ask(['--version', ...program.arguments]);
  const version = versionIn(tried.ok ? tried : await program.ask(['--version']), program);
  const complaint = tried.ok ? undefined : complaintIn(tried.text);
  // `%H` and its kind reach the binary unexpanded here, so a value that it rejects may be a good one.
  const flagError = complaint && !tried.timedOut && !hasSpecifier(complaint) ? complaint : undefined;
  return { version: version.join('.'), minor: version[1], flagError, inode: program.inode };
}

/** kubeadm rewrites the main file in every upgrade, some time before the kubelet is restarted. */
function decidedAboveMainFile({ values, sources, dropIns }: KubeletConfig): Map<string, Json> {
  const keys = FIELDS.flatMap((field) => splitField(field, values[field.name] ?? null));
  const inDropIn = keys.filter((key) => dropIns.includes(sources.get(nameOf(key))?.file ?? ''));
  return new Map(inDropIn.map((key) => [nameOf(key), key.value]));
}

function startingInputs(files: FileTree, system: System, process: KubeletProcess): KubeletProcess {
  const unchanged = (paths: string[]): boolean =>
    paths.every((path) => ageByClock(files, system, system.kubelet, path) === 'before-start');
  const record = resolveRecords(files).started?.kubelet;
  const recorded = record?.invocation === system.kubelet.invocation ? record : undefined;
  const config = resolveConfig(files, process.flags, process.minor);
  const sameDropIns = unchanged([...config.directories, ...config.dropIns]);
  const sameFiles = sameDropIns && unchanged(config.mainFile ? [config.mainFile] : []);
  const known = recorded?.config ?? (sameFiles ? config.values : undefined);
  const unit = resolveUnit(files, KUBELET);
  return {
    ...process,
    config: known,
    decidedAbove: !known && sameDropIns ? decidedAboveMainFile(config) : undefined,
    unit: recorded?.unit ?? (unchanged(unit.inputs) && !system.kubelet.needsReload ? plainValues(unit) : undefined),
  };
}

async function readProcess(
  reader: Reader,
  nodeFiles: NodeFiles,
  system: System,
  installing: ReturnType<typeof readInstalled>,
): Promise<KubeletProcess | undefined> {
  if (system.kubelet.pid === 0) return undefined;
  const proc = `/proc/${system.kubelet.pid}`;
  const [commandLine, environment, binary, installed] = await Promise.all([
    reader.ask('cat', `${proc}/cmdline`),
    reader.ask('cat', `${proc}/environ`),
    reader.ask('stat', '-L', '--printf=%d:%i %.6Z', `${proc}/exe`),
    installing,
  ]);
  const [program = '', ...words] = commandLine.text.split('\0').slice(0, -1);
  // The process has just ended, or systemd has forked and not yet become the kubelet.
  if (!commandLine.ok || !binary.ok || program.startsWith('(')) return undefined;
  const replaced = binary.text.split(' ')[0] !== installed.inode;
  const running = replaced ? await reader.askOnce(binary.text, `${proc}/exe`, '--version') : undefined;
  const process = {
    minor: (running && parseVersion(running.text)?.[1]) ?? installed.minor,
    flags: parseFlags(words.map((text) => ({ text }))),
    environment: environment.ok ? environment.text.split('\0').slice(0, -1) : [],
  };
  return nodeFiles.resolve((files) => startingInputs(files, system, process));
}

function healthzUrl({ healthzBindAddress, healthzPort }: JsonObject): string {
  const address = String(healthzBindAddress)
    .replace(/^0\.0\.0\.0$/, '127.0.0.1')
    .replace(/^::$/, '::1');
  return `http://${address.includes(':') ? `[${address}]` : address}:${healthzPort}/healthz`;
}

export function healthzCommand(url: string): string[] {
  return ['curl', '-q', '--fail', '--silent', '--globoff', '--noproxy', '*', '--max-time', '10', url];
}

async function answers(reader: Reader, url: string): Promise<boolean> {
  return (await reader.ask(...healthzCommand(url))).ok;
}

/**
 * healthz answers before the container manager starts, which is where a bad cgroup or CPU setting is fatal. The
 * socket's file would not tell: it outlives the kubelet, and clocks step at boot.
 */
async function hasInitialized(reader: Reader, { uptime, kubelet }: System): Promise<boolean> {
  if (uptime - kubelet.startedAtUptime > LONG_UP_SECONDS) return true;
  return (await reader.call('holds_socket', `${kubelet.pid}`, DEVICE_PLUGIN_SOCKET)).code === 0;
}

async function passesHealthz(
  { reader, nodeFiles }: Look,
  process: KubeletProcess,
  usualUrlAnswers: boolean,
): Promise<boolean> {
  const config = await nodeFiles.resolve(
    (files) => process.config ?? resolveConfig(files, process.flags, process.minor).values,
  );
  const url = healthzUrl(config);
  return config.healthzPort === 0 || (url === USUAL_HEALTHZ ? usualUrlAnswers : answers(reader, url));
}

export async function readKubelet(look: Look, system: System): Promise<LiveKubelet> {
  const { reader, nodeFiles } = look;
  const installing = readInstalled(look);
  const [installed, process, initialized, usualUrlAnswers] = await Promise.all([
    installing,
    readProcess(reader, nodeFiles, system, installing),
    system.kubelet.pid !== 0 && hasInitialized(reader, system),
    system.kubelet.pid !== 0 && answers(reader, USUAL_HEALTHZ),
  ]);
  const healthy = process !== undefined && initialized && (await passesHealthz(look, process, usualUrlAnswers));
  const more = healthy ? await readCrashes(reader, system) : { complaint: await readComplaint(reader, system.kubelet) };
  return { installed, process, healthy, ...more };
}
