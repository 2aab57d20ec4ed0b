import { expect, onTestFinished, test } from 'vitest';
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
