// A trial from a seed: a node's state, one or two inventories, and what goes wrong.
import { Random } from '../../differential/random.ts';

/** The names of each file. /etc/linked is a link to /srv/real. */
const FILES = [
  ['/etc/site/a.conf'],
  ['/etc/site/b.conf'],
  ['/etc/site/new/deep/c.conf'],
  ['/srv/real/d.conf', '/etc/linked/d.conf'],
  ['/srv/real/e.conf', '/etc/linked/e.conf'],
];
/** `first` is an alias of `one`. */
const RESTARTS = [[], [], ['one'], ['first'], ['two'], ['one', 'first', 'two']];
const FAULTS = ['controller killed', 'connection dropped', 'undo script killed', 'foreign edit'] as const;

export interface Declared {
  files: Record<string, { content: string; mode?: string; owner?: string; restart: string[] }>;
  kernel: { sysctl: Record<string, number> };
  kubelet?: { config: { maxPods: number } };
}

export interface Generated {
  /** A script that gives the node its state. */
  plant: string;
  /** Is committed first, so that the trial's run changes and withdraws what it declares. */
  earlier?: Declared;
  declared: Declared;
  failVerify: boolean;
  /** After a run that was undone. */
  applyAgain: boolean;
  fault: (typeof FAULTS)[number];
  /** The tap's name for the point. */
  stop: string;
  /** What another tool writes at that point, for a foreign edit. */
  edit: { path: string; content: string };
}

export const realPath = (path: string): string => path.replace('/etc/linked', '/srv/real');

function plantedFile(random: Random, path: string): string[] {
  return [
    `echo old-${random.below(99)} >>${path}`,
    `chown ${random.pick(['0:0', '1000:0', '0:1000'])} ${path}`,
    `chmod ${random.pick(['644', '600', '640', '4755'])} ${path}`,
    ...(random.chance(0.5) ? [`setfacl -m ${random.pick(['u:nobody:rw,g::-', 'g:ops:r', 'u:ops:-'])} ${path}`] : []),
    ...(random.chance(0.5) ? [`setfattr -n user.origin -v site ${path}`] : []),
  ];
}

function plantedState(random: Random): string {
  const present = FILES.map(([path]) => path).filter((path) => !path.includes('/new/') && random.chance(0.7));
  const switches = [
    'ipv4.ip_forward',
    'ipv4.conf.d0.forwarding',
    'ipv6.conf.all.forwarding',
    'ipv6.conf.d1.forwarding',
  ];
  return [
    ...present.flatMap((path) => plantedFile(random, path)),
    ...(random.chance(0.3) ? ['setfacl -d -m u:nobody:r /etc/site'] : []),
    // A rival there is edited through the link 99-sysctl.conf.
    `echo '${random.pick(['# none', 'net.ipv4.ip_default_ttl = 64', 'net.ipv4.conf.all.forwarding = 0'])}' >/etc/sysctl.conf`,
    'chmod 644 /etc/sysctl.conf; setfacl -m u:nobody:rw /etc/sysctl.conf',
    `sysctl -q net.ipv4.ip_default_ttl=64 ${switches.map((key) => `net.${key}=${random.below(2)}`).join(' ')}`,
  ].join('\n');
}

function inventory(random: Random, content: string, withKubelet: boolean): Declared {
  const files = FILES.filter(() => random.chance(0.55)).map((names) => [
    random.pick(names),
    {
      content: random.chance(0.2) ? 'same\n' : content,
      mode: random.pick([undefined, undefined, '0600', '0644']),
      owner: random.pick([undefined, undefined, '1000:1000']),
      restart: random.pick(RESTARTS),
    },
  ]);
  const sysctls = [
    { 'net.ipv4.ip_default_ttl': 65 + random.below(9) },
    { 'net.ipv4.ipfrag_high_thresh': 16777216, 'net.ipv4.ipfrag_low_thresh': 12582912 },
    { [random.pick(['net.ipv4.ip_forward', 'net.ipv4.conf.all.forwarding'])]: random.below(2) },
    { 'net.ipv6.conf.all.forwarding': random.below(2) },
    { 'net.ipv4.conf.d0.forwarding': random.below(2) },
  ];
  return {
    files: { '/etc/site/always.conf': { content, restart: [] }, ...Object.fromEntries(files) },
    kernel: { sysctl: Object.assign({}, ...sysctls.filter(() => random.chance(0.4))) },
    ...(withKubelet && { kubelet: { config: { maxPods: 20 + random.below(50) } } }),
  };
}

export function generate(seed: string): Generated {
  const random = new Random(seed);
  const plant = plantedState(random);
  const earlier = random.chance(0.35) ? inventory(random, 'earlier\n', false) : undefined;
  const declared = inventory(random, 'new\n', random.chance(0.1));
  const fault = random.pick(FAULTS);
  const inUndo = fault === 'undo script killed' || random.chance(0.25);
  const [files, sysctls] = [Object.keys(declared.files), Object.keys(declared.kernel.sysctl)];
  const path = random.pick(files.filter((name) => !name.includes('/new/')));
  // About as many as such a run has. One that ends before its point is counted apart.
  const points = inUndo ? 4 + files.length + sysctls.length / 2 : 10 + 1.5 * files.length + sysctls.length;
  return {
    plant,
    earlier,
    declared,
    failVerify: inUndo || random.chance(0.2),
    fault,
    stop: `${inUndo ? 'undo' : 'run'} ${1 + random.below(Math.floor(points))}`,
    edit: { path, content: random.pick(['theirs\n', declared.files[path].content]) },
    applyAgain: random.chance(0.2),
  };
}
