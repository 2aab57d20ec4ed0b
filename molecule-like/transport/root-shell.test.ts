import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { expectFailure, expectRoot, output, useLab } from './fixtures.ts';

const lab = useLab();

test('a sudo user gets a root shell with a fixed locale, umask and directory', async () => {
  const shell = await lab.connect();
  const probe = 'id -u; echo "$SUDO_USER $LC_ALL"; umask; pwd';
  expect(await output(shell, 'sh', '-c', probe)).toBe('0\nops C\n0077\n/\n');
});

test('sudo that wants a password fails at once, in its own words', async () => {
  const { remedy } = await expectFailure(lab.connect({ user: 'asks' }), 'no-root-shell', 'a password is required');
  expect(remedy).toContain('Give asks sudo without a password');
});

test('a user who is not in sudoers gets no shell', async () => {
  await expectFailure(lab.connect({ user: 'plain' }), 'no-root-shell', 'gave plain no root shell: sudo:');
});

test('a user other than root is told to turn sudo on', async () => {
  const { remedy } = await expectFailure(lab.connect({ sudo: false }), 'no-root-shell', 'it runs as user 1000');
  expect(remedy).toBe('Set ssh.sudo: true.');
});

test('where sudo is not installed, root gets in and a user is told why not', async () => {
  await lab.sshd.sh('mv /usr/bin/sudo /root/');
  onTestFinished(() => lab.sshd.sh('mv /root/sudo /usr/bin/'));
  await expectRoot(lab.connect({ user: 'root', sudo: false }));
  await expectFailure(lab.connect(), 'no-root-shell', 'sudo: command not found');
});

test('what a login shell prints reaches no reply', async () => {
  await expectRoot(lab.connect({ user: 'noisy' }));
});

test('the login shell need not be a POSIX shell', async () => {
  const text = "tcsh would refuse this!\nIt's two lines.";
  expect(await output(await lab.connect({ user: 'csh' }), 'printf', '%s', text)).toBe(text);
});

test('an account with no shell is reported in the words of nologin', async () => {
  await lab.sshd.sh('useradd --create-home --shell /usr/sbin/nologin locked');
  await expectFailure(lab.connect({ user: 'locked' }), 'no-root-shell', 'account is currently not available');
});

test('a login banner reaches no reply, and a noexec /tmp is not in the way', async () => {
  await lab.sshd.configure('Banner /etc/issue.net');
  expect(await output(await lab.connect(), 'grep', ' /tmp ', '/proc/mounts')).toContain('noexec');
});

test('requiretty is named, with the line that turns it off', async () => {
  await lab.sshd.sh('echo "Defaults:ops requiretty" >/etc/sudoers.d/tty');
  onTestFinished(() => lab.sshd.sh('rm /etc/sudoers.d/tty'));
  const { remedy } = await expectFailure(lab.connect(), 'no-root-shell', 'you must have a tty');
  expect(remedy).toContain('Defaults:ops !requiretty');
});

describe('a sudo password', () => {
  const PASSWORD = "touch /tmp/ran; it's ü";
  const connect = (user, sudoPassword = PASSWORD) =>
    lab.connect({ user }, { connector: lab.connector({ sudoPassword }) });
  beforeAll(() => lab.sshd.sh('printf "asks:%s\\nplain:%s\\n" "$1" "$1" | chpasswd', PASSWORD));

  test.for(['asks', 'ops', 'noisy', 'csh'])(
    'gets %s in, and never reaches the shell or a command line',
    async (user) => {
      expect(await output(await connect(user), 'sh', '-c', 'id -u; ls /tmp; ps -e -o args')).toMatch(
        /^0\n(?!.*(?:^ran$|it's))/ms,
      );
    },
  );

  test('that is wrong is tried once', () =>
    expectFailure(connect('asks', 'wrong'), 'no-root-shell', 'refused the password of asks'));

  test('that is wrong reaches two of five hosts, and one that is right reaches all', async () => {
    const five = (sudoPassword) => {
      const connector = lab.connector({ sudoPassword });
      return Array.from({ length: 5 }, () => lab.connect({ user: 'asks' }, { connector }));
    };
    await lab.sshd.sh('echo "Defaults logfile=/run/sudo.log" >/etc/sudoers.d/log');
    await Promise.all(five('wrong').map((login) => expectFailure(login, 'no-root-shell', 'password')));
    await expect.poll(() => lab.sshd.sh("grep -c 'incorrect password' /run/sudo.log")).toBe('2');
    await Promise.all(five(PASSWORD).map(expectRoot));
  });

  test('does not help a user who is not in sudoers', () =>
    expectFailure(connect('plain'), 'no-root-shell', 'not in the sudoers'));
});
