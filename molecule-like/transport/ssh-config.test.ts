// If `ssh node` works, provision works.
import { appendFile, readFile, rm, writeFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { $ } from 'zx';
import { SshdHost } from '../lab/sshd-host.ts';
import {
  expectFailure,
  expectRoot,
  listen,
  makeKey,
  output,
  relayTo,
  startAgent,
  TRANSPORT,
  useLab,
} from './fixtures.ts';

const lab = useLab();
const configure = (...lines) => writeFile(lab.inHome('.ssh', 'config'), `${lines.join('\n')}\n`);

/** By a name alone, as `ssh NAME` would. */
async function connect(host, more = {}, connector = lab.connector()) {
  const shell = await connector.connect({ host, client: TRANSPORT, ...more }, 30_000);
  onTestFinished(() => shell.close());
  return shell;
}

const reaching = (name, { host, port } = lab.sshd.address) => [`Host ${name}`, `HostName ${host}`, `Port ${port}`];
const everywhere = (key = lab.key.file) => [
  'Host *',
  'User ops',
  `IdentityFile ${key}`,
  'StrictHostKeyChecking accept-new',
];

describe('ssh_config', () => {
  test('is followed through Include and Match, with tokens, and the inventory goes over it', async () => {
    await $`cp ${lab.key.file} ${lab.inHome('noisy.key')}`;
    await writeFile(
      lab.inHome('site'),
      [...reaching('node*'), 'Match originalhost node7', 'User noisy', `IdentityFile ${lab.home}/%r.key`].join('\n'),
    );
    await configure(`Include ${lab.inHome('site')}`, 'Host *', 'StrictHostKeyChecking accept-new', 'RequestTTY force');
    expect(await output(await connect('node7'), 'printenv', 'SUDO_USER')).toBe('noisy\n');
    const declared = { user: 'ops', identityFile: lab.key.file };
    expect(await output(await connect('node7', declared), 'printenv', 'SUDO_USER')).toBe('ops\n');
  });

  test('can be another file, with a HostKeyAlias and a known_hosts of its own', async () => {
    await writeFile(lab.inHome('hosts'), `stable ${await lab.sshd.hostKey('ecdsa')}\n`);
    const own = [
      'HostKeyAlias stable',
      `UserKnownHostsFile /dev/null ${lab.inHome('hosts')}`,
      'StrictHostKeyChecking yes',
    ];
    await writeFile(lab.inHome('other'), [...reaching('n'), ...own, ...everywhere()].join('\n'));
    await expectRoot(connect('n', { configFile: lab.inHome('other') }));
  });

  test('with a mistake is reported with its line', async () => {
    await configure('Host n', 'Prot 22');
    await expectFailure(connect('n'), 'ssh-config-unusable', 'line 2: Bad configuration option: prot');
  });

  test('StrictHostKeyChecking no does not accept a changed key', async () => {
    const { host, port } = lab.sshd.address;
    await writeFile(lab.inHome('.ssh', 'known_hosts'), `[${host}]:${port} ${lab.key.publicKey}\n`);
    await configure(...reaching('n'), 'StrictHostKeyChecking no', ...everywhere());
    await expectFailure(connect('n'), 'host-key-changed', 'SHA256:');
  });

  test('an IdentityFile picks its key from a full agent, even with only its public half', async () => {
    const strangers = await Promise.all([...'abcdefg'].map(async (name) => (await makeKey(lab.inHome(name))).file));
    await startAgent(...strangers, lab.key.file);
    await configure(...reaching('n'), ...everywhere(`${lab.key.file}.pub`));
    await expectRoot(connect('n'));
  });
});

describe("a key's passphrase", () => {
  async function lockedKey() {
    const { file, publicKey } = await makeKey(lab.inHome('locked'), ['-t', 'ed25519', '-N', 'open sesame']);
    await lab.sshd.authorize(publicKey);
    await configure(...reaching('*'), ...everywhere(file));
    return file;
  }

  test('is asked once for all hosts', async () => {
    const file = await lockedKey();
    const askPassphrase = vi.fn(async () => 'open sesame');
    const connector = lab.connector({ askPassphrase });
    await Promise.all(['a', 'b', 'c'].map((name) => expectRoot(connect(name, {}, connector))));
    await expectRoot(connect('d', {}, connector));
    expect(askPassphrase.mock.calls).toEqual([[file]]);
  });

  test('unlocks a PEM key that has no .pub, under IdentitiesOnly', async () => {
    const { file, publicKey } = await makeKey(lab.inHome('pem'), ['-t', 'ecdsa', '-m', 'PEM', '-N', 'open sesame']);
    await lab.sshd.authorize(publicKey);
    await rm(`${file}.pub`);
    await configure(...reaching('n'), 'IdentitiesOnly yes', ...everywhere(file));
    await expectRoot(connect('n', {}, lab.connector({ askPassphrase: async () => 'open sesame' })));
  });

  test('is not needed for a key in the agent that has no .pub, under IdentitiesOnly', async () => {
    const { file, publicKey } = await makeKey(lab.inHome('key'));
    await lab.sshd.authorize(publicKey);
    await startAgent(file);
    await $`ssh-keygen -q -p -a 1 -P '' -N 'open sesame' -f ${file}`;
    await rm(`${file}.pub`);
    await configure(...reaching('n'), 'IdentitiesOnly yes', ...everywhere(file));
    await expectRoot(connect('n'));
  });

  test('is not asked where another key gets in, and a wrong one names the key', async () => {
    const file = await lockedKey();
    const askPassphrase = vi.fn(async () => 'wrong');
    await expectRoot(connect('a', { identityFile: lab.key.file }, lab.connector({ askPassphrase })));
    expect(askPassphrase).not.toHaveBeenCalled();
    await expectFailure(
      connect('a', {}, lab.connector({ askPassphrase })),
      'login-refused',
      `${file} needs its passphrase`,
    );
  });
});

describe('the way to a node', () => {
  /** The container is its own jump host. */
  const behindBastion = (jump = 'bastion') => [
    ...reaching('n', { host: '127.0.0.1', port: 22 }),
    `ProxyJump ${jump}`,
    ...reaching('bastion'),
  ];

  test('may have tokens in ProxyJump', async () => {
    await configure(...behindBastion('%r@bastion'), ...everywhere());
    await expectRoot(connect('n'));
  });

  test("is direct with `jump: none`, whatever ssh_config's ProxyJump", async () => {
    await configure(...reaching('n'), 'ProxyJump nobody-here@bastion', ...reaching('bastion'), ...everywhere());
    await expectRoot(connect('n', { jump: 'none' }));
  });

  test('takes a default key for the jump host, though the node has one named', async () => {
    const [usual, named] = [await makeKey(lab.inHome('.ssh', 'id_ed25519')), await makeKey(lab.inHome('named'))];
    await lab.sshd.authorize(`command="false" ${usual.publicKey}`);
    await lab.sshd.authorize(`from="127.0.0.1" ${named.publicKey}`);
    await configure(...behindBastion(), 'Host *', 'User ops', 'StrictHostKeyChecking accept-new');
    await expectRoot(connect('n', { identityFile: named.file }));
  });

  test.runIf(TRANSPORT === 'openssh')(
    "uses the operator's open login to the jump host, and leaves it open",
    async () => {
      const [config, socket] = [lab.inHome('.ssh', 'config'), lab.inHome('master')];
      const common = [
        'Host *',
        'User ops',
        'StrictHostKeyChecking accept-new',
        `UserKnownHostsFile ${lab.inHome('hosts')}`,
      ];
      await configure('Host n', `IdentityFile ${lab.key.file}`, ...behindBastion(), `ControlPath ${socket}`, ...common);
      const ssh = (...words) => $({ stdio: 'ignore', nothrow: true })`ssh -F ${config} ${words} bastion`;
      // Only this login has a key for it.
      await ssh('-i', lab.key.file, '-o', 'ControlPersist=60', '-MNf');
      onTestFinished(async () => void (await ssh('-O', 'exit')));
      const connector = lab.connector();
      await expectRoot(connect('n', { client: undefined }, connector));
      connector.close();
      await expectRoot(connect('n', { client: undefined }));
    },
  );
});

describe('a jump host', () => {
  const PORTS = Array.from({ length: 50 }, (_, index) => 2200 + index);
  let behind: SshdHost;
  let address: string;
  beforeAll(async () => {
    behind = await SshdHost.start(`${lab.key.publicKey}\n`);
    address = await behind.sh(
      'for port; do /usr/sbin/sshd -p "$port" -o PidFile=none; done; hostname -i',
      ...PORTS.map(String),
    );
  });
  afterAll(() => behind?.stop());

  async function throughRelay() {
    let logins = 0;
    const relay = await relayTo(lab.sshd, () => logins++);
    await configure(
      ...reaching('bastion', relay.address),
      'Host node*',
      `HostName ${address}`,
      'ProxyJump bastion',
      ...everywhere(),
    );
    return { ...relay, logins: () => logins };
  }

  test("takes 50 hosts at once over one connection, with sshd's default limits", { timeout: 300_000 }, async () => {
    const { logins } = await throughRelay();
    const connector = lab.connector();
    const reached = PORTS.map(async (port) => {
      const shell = await connector.connect({ host: `node${port}`, port, client: TRANSPORT }, 200_000);
      onTestFinished(() => shell.close());
      return output(shell, 'hostname', '-i');
    });
    expect(await Promise.all(reached)).toEqual(PORTS.map(() => `${address}\n`));
    expect(logins()).toBe(1);
  });

  test('can be several, named in the inventory', async () => {
    const { host, port } = lab.sshd.address;
    const jump = `ops@${host}:${port},ops@${address}:2200`;
    const shell = await connect('127.0.0.1', lab.ssh({ host: '127.0.0.1', port: 2201, jump }));
    expect(await output(shell, 'hostname', '-i')).toBe(`${address}\n`);
  });

  test('whose connection breaks is connected anew', async () => {
    const { open, logins } = await throughRelay();
    const connector = lab.connector();
    const first = await connect('node', {}, connector);
    for (const socket of open) socket.destroy();
    await expectFailure(first.run(['true']), 'connection-lost');
    await expectRoot(connect('node', {}, connector));
    expect(logins()).toBe(2);
  });

  test('that refuses the login is not tried again for each host', async () => {
    const { logins } = await throughRelay();
    const connector = lab.connector();
    for (const name of ['node1', 'node2'])
      await expectFailure(connect(name, { jump: 'nobody-here@bastion' }, connector), 'login-refused', 'nobody-here');
    expect(logins()).toBe(1);
  });

  test('names the host behind it that does not answer, and one that hangs delays no other', async () => {
    await throughRelay();
    const connector = lab.connector();
    await expectFailure(connect('node', { port: 9 }, connector), 'connection-failed', `${address}:9 through`);
    const hung = await connect('node1', {}, connector);
    hung.run(['sleep', '600']).catch(() => {});
    const { address: silent } = await listen();
    connector.connect(lab.ssh(silent), 5000).catch(() => {});
    await expectRoot(connect('node2', {}, connector));
  });
});

describe.runIf(TRANSPORT === 'openssh')("the system's ssh is chosen by itself for", () => {
  const automatic = (name) => expectRoot(connect(name, { client: undefined }));

  async function certifiedKey() {
    const [authority, key] = [await makeKey(lab.inHome('authority')), await makeKey(lab.inHome('key'))];
    await $`ssh-keygen -q -s ${authority.file} -I lab -n ops ${key.file}.pub`;
    await lab.sshd.authorize(`cert-authority ${authority.publicKey}`);
    return key.file;
  }

  test('a certificate beside the key', async () => {
    await configure(...reaching('n'), ...everywhere(await certifiedKey()));
    await expectFailure(connect('n', { client: 'ssh2' }), 'login-refused');
    await automatic('n');
  });

  test('a certificate in the agent', async () => {
    await startAgent(await certifiedKey());
    await configure(...reaching('n'), ...everywhere('/absent'));
    await automatic('n');
  });

  test('a host that an authority vouches for', async () => {
    const authority = await makeKey(lab.inHome('authority'));
    await writeFile(lab.inHome('host.pub'), await lab.sshd.hostKey('ed25519'));
    await $`ssh-keygen -q -s ${authority.file} -I lab -h ${lab.inHome('host.pub')}`;
    await lab.sshd.sh('echo "$1" >/etc/ssh/host-cert.pub', await readFile(lab.inHome('host-cert.pub'), 'utf8'));
    await lab.sshd.configure('HostCertificate /etc/ssh/host-cert.pub');
    await appendFile(lab.inHome('.ssh', 'known_hosts'), `@cert-authority * ${authority.publicKey}\n`);
    await configure(...reaching('n'), 'StrictHostKeyChecking yes', ...everywhere());
    await automatic('n');
  });

  test('a ProxyCommand, whose failure is quoted', async () => {
    const proxy = `ProxyCommand node -e "process.stdin.pipe(net.connect(${lab.sshd.address.port}, '127.0.0.1')).pipe(process.stdout)"`;
    await configure(
      'Host n.invalid',
      proxy,
      'Host bad.invalid',
      'ProxyCommand sh -c "echo token expired >&2"',
      ...everywhere(),
    );
    await automatic('n.invalid');
    await expectFailure(connect('bad.invalid', { client: undefined }), 'connection-failed', 'token expired');
  });
});
