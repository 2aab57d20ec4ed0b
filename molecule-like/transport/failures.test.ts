import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../lab/machine.ts';
import { until } from '../lab/poll.ts';
import { expectFailure, expectRoot, listen, output, relayTo, useLab } from './fixtures.ts';

const lab = useLab();
const keepalive = { keepaliveInterval: 300, keepaliveCountMax: 3 };

function untilRunning(command) {
  return until(command, async () => (await lab.sshd.sh('pgrep -fx "$1" || true', command)) !== '', 20);
}

/** Until the end of the test, a login as ops starts with this command. */
async function delayLogin(command) {
  await lab.sshd.sh('echo "$1" >/home/ops/.bashrc', command);
  onTestFinished(() => lab.sshd.sh('rm /home/ops/.bashrc'));
}

describe('connecting', () => {
  test('to a closed port fails', async () => {
    const address = { host: '127.0.0.1', port: await freePort() };
    await expectFailure(lab.connect(address), 'connection-failed', 'ECONNREFUSED');
  });

  test.each([
    ['hangs up', (socket) => socket.end()],
    ['resets the connection', (socket) => socket.resetAndDestroy()],
    ['speaks HTTP', (socket) => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n')],
  ])('to a listener that %s fails', async (_, behave) => {
    const { address } = await listen(behave);
    await expectFailure(lab.connect(address), 'connection-failed', `127.0.0.1:${address.port}`);
  });

  test('to a listener that says nothing ends at the deadline, and leaves no socket', async () => {
    const { address, open } = await listen();
    await expectFailure(lab.connect(address, { timeoutMs: 500 }), 'timed-out', 'within 0.5 s');
    await expect.poll(() => open.size).toBe(0);
  });

  test('leaves no socket when the deadline passes at its very start', async () => {
    const { address, open } = await listen();
    await expectFailure(lab.connect(address, { timeoutMs: 0 }), 'timed-out');
    await sleep(300);
    expect(open.size).toBe(0);
  });

  test('ends at the deadline when the login shell hangs', async () => {
    await delayLogin('sleep 601');
    await expectFailure(lab.connect({}, { timeoutMs: 1500 }), 'timed-out', 'No shell on');
  });

  test('does not blame sudo for a connection that is lost before the shell starts', async () => {
    await delayLogin('sleep 602');
    const { address, open } = await relayTo(lab.sshd);
    const failing = expectFailure(lab.connect(address), 'connection-lost');
    await untilRunning('sleep 602');
    for (const socket of open) socket.end();
    await failing;
  });
});

describe('a request', () => {
  test('that hangs fails at its deadline, with those behind it and after it', async () => {
    const shell = await lab.connect();
    const requests = [shell.run(['sleep', '603'], 300), shell.run(['true'])];
    const message = '`sleep` within 0.3 s';
    await Promise.all(requests.map((request) => expectFailure(request, 'timed-out', message)));
    await expectFailure(shell.run(['true']), 'timed-out', message);
  });

  test('is not charged for its wait in the queue', async () => {
    const shell = await lab.connect();
    const replies = await Promise.all([shell.run(['sleep', '1.5']), shell.run(['true'], 1000)]);
    expect(replies.map(({ code }) => code)).toEqual([0, 0]);
  });

  test.each([
    ['closed', 'sleep 604', (socket) => socket.end()],
    ['reset', 'sleep 605', (socket) => socket.resetAndDestroy()],
  ])('fails when the connection is %s under it', async (_, command, cut) => {
    const { address, open } = await relayTo(lab.sshd);
    const shell = await lab.connect(address);
    const failing = expectFailure(shell.run(command.split(' ')), 'connection-lost');
    await untilRunning(command);
    for (const socket of open) cut(socket);
    await failing;
    await expectRoot(lab.connect(address));
  });

  test('gives no partial reply when the shell is killed', async () => {
    const shell = await lab.connect();
    await expectFailure(shell.run(['sh', '-c', 'echo half; kill -KILL $PPID']), 'connection-lost', 'the shell ended');
  });

  test('fails after close, which leaves no socket', async () => {
    const { address, open } = await relayTo(lab.sshd);
    const shell = await lab.connect(address);
    shell.close();
    await expectFailure(shell.run(['true']), 'connection-lost');
    await expect.poll(() => open.size).toBe(0);
  });
});

describe('keepalive', () => {
  test('notices a frozen host long before the deadline of the request', async () => {
    const shell = await lab.connect({}, { keepalive });
    await lab.sshd.whileFrozen(async () => {
      await expectFailure(shell.run(['true'], 30_000), 'connection-lost', 'Keepalive timeout');
    });
  });

  test('leaves a slow command alone', async () => {
    const shell = await lab.connect({}, { keepalive });
    expect(await output(shell, 'sh', '-c', 'sleep 2; echo done')).toBe('done\n');
  });
});
