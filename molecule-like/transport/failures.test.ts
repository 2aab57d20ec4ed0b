import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../lab/machine.ts';
import { until } from '../lab/poll.ts';
import { expectFailure, expectRoot, listen, output, relayTo, TRANSPORT, useLab } from './fixtures.ts';

const lab = useLab();
const keepalive = { intervalMs: 300, misses: 3 };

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
    await expectFailure(
      lab.connect(address),
      'connection-failed',
      TRANSPORT === 'ssh2' ? 'ECONNREFUSED' : 'Connection refused',
    );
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
      await expectFailure(
        shell.run(['true'], 30_000),
        'connection-lost',
        TRANSPORT === 'ssh2' ? 'Keepalive timeout' : 'not responding',
      );
    });
  });

  test('leaves a slow command alone', async () => {
    const shell = await lab.connect({}, { keepalive });
    expect(await output(shell, 'sh', '-c', 'sleep 2; echo done')).toBe('done\n');
  });
});
