// A stand-in for grub-mkconfig on Debian and Ubuntu: a real shell runs the settings, and the menu has the real shape.
import { execFileSync } from 'node:child_process';
import type { FileTree } from '../../src/facts/file-tree.ts';
import { lines } from './files.ts';

export const GRUB_CFG = '/boot/grub/grub.cfg';
export const UUID = '5d1c6f0e-8a42-4b7e-9c13-2f6a7e0b9d54';
export const KERNELS = ['6.1.0-28-amd64', '6.1.0-27-amd64'];

const NAMES = ['CMDLINE_LINUX', 'CMDLINE_LINUX_DEFAULT', 'DEFAULT', 'SAVEDEFAULT', 'FORCE_PARTUUID', 'DISTRIBUTOR'];
const ran = new Map<string, string[]>();

/** The values of `NAMES`, once the texts have run in order. */
export function grubSettings(texts: string[]): string[] {
  const input = lines('set -e', ...texts, `printf '%s\\000' ${NAMES.map((name) => `"$GRUB_${name}"`).join(' ')}`);
  if (!ran.has(input)) ran.set(input, execFileSync('sh', { input, encoding: 'utf8' }).split('\0'));
  return ran.get(input);
}

export function grubConfig(files: FileTree): string {
  const paths = ['/etc/default/grub', ...files.glob('/etc/default/grub.d/*.cfg')];
  const [always, normal, chosen, save, partuuid, name] = grubSettings(paths.map((path) => files.read(path)));
  const root = partuuid ? `PARTUUID=${partuuid}` : `UUID=${UUID}`;
  const handoff = name === 'Ubuntu' && normal.includes('splash') ? ' $vt_handoff' : '';

  function entry(title: string, id: string, kernel: string, words = `${always} ${normal}${handoff}`): string[] {
    const linux = `\tlinux\t/boot/vmlinuz-${kernel} root=${root} ro ${words}`;
    const withInitrd = [linux, `\tinitrd\t/boot/initrd.img-${kernel}`];
    const initrdless = ['\tif [ "${initrdfail}" = 1 ]; then', ...withInitrd, '\telse', `${linux} panic=-1`, '\tfi'];
    return [
      `menuentry '${title}' --class gnu-linux --class os $menuentry_id_option 'gnulinux-${id}-${UUID}' {`,
      ...(save ? ['\tsavedefault'] : []),
      '\tload_video',
      '\tif [ x$grub_platform = xxen ]; then insmod xzio; fi',
      `\tsearch --no-floppy --fs-uuid --set=root ${UUID}`,
      ...(partuuid ? [...initrdless, '\tinitrdfail'] : withInitrd),
      '}',
    ];
  }

  const advanced = KERNELS.flatMap((kernel) => [
    ...entry(`${name}, with Linux ${kernel}`, `${kernel}-advanced`, kernel),
    ...entry(`${name}, with Linux ${kernel} (recovery mode)`, `${kernel}-recovery`, kernel, `single ${always}`),
  ]);
  return lines(
    'if [ "${next_entry}" ] ; then',
    '   set default="${next_entry}"',
    '   set next_entry=',
    '   save_env next_entry',
    'else',
    `   set default="${chosen === 'saved' ? '${saved_entry}' : chosen}"`,
    'fi',
    'function load_video {',
    '  insmod all_video',
    '}',
    ...entry(name, 'simple', KERNELS[0]),
    `submenu 'Advanced options for ${name}' $menuentry_id_option 'gnulinux-advanced-${UUID}' {`,
    ...advanced.map((line) => `\t${line}`),
    '}',
    'if [ -f ${config_directory}/custom.cfg ]; then',
    '  source ${config_directory}/custom.cfg',
    'fi',
  );
}
