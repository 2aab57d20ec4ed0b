import { posix } from 'node:path';
import { activeLines } from '../../formats/disabled-lines.ts';
import type { FileTree } from '../file-tree.ts';
import { unsupportedBoot } from './boot.ts';
import { lineIn, type Place, type PlacesBoot } from './entries.ts';

/** Since bookworm, the files in /boot only say where the real ones went. */
export function findFirmwareConfig(files: FileTree): string | undefined {
  const isPi = files.read('/proc/device-tree/model')?.startsWith('Raspberry Pi');
  return isPi ? ['/boot/firmware/config.txt', '/boot/config.txt'].find((path) => files.stat(path)) : undefined;
}

/** The one file is both source and entry. */
export function resolveRaspberryPi(files: FileTree, config: string): PlacesBoot {
  const lines = activeLines(files.read(config));
  const option = (name: string): string | undefined => {
    const [first, ...others] = lines.filter(({ text }) => text.startsWith(`${name}=`));
    const rival = others.find(({ text }) => text !== first?.text);
    if (!rival) return first?.text.slice(name.length + 1);
    const message = `${config} sets ${name} more than once, so only the firmware knows which command line counts.`;
    throw unsupportedBoot(message, { file: config, line: rival.line });
  };
  const name = (option('os_prefix') ?? '') + (option('cmdline') ?? 'cmdline.txt');
  const place: Place = { path: posix.join(posix.dirname(config), name), syntax: 'first-line' };
  if (files.read(place.path) === undefined) throw unsupportedBoot(`This Raspberry Pi has no ${place.path}.`);
  const line = lineIn(files, place);
  return { loader: 'raspberry-pi', places: [place], defaultEntry: place, sources: line, entry: line };
}
