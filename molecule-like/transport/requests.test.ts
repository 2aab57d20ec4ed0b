import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expectFailure, output, useLab } from './fixtures.ts';

const lab = useLab();
const MIB = 2 ** 20;

test('a reply holds the exit code and both streams, apart', async () => {
  const reply = await (await lab.connect()).run(['sh', '-c', 'printf out; echo err >&2; exit 255']);
  expect(reply).toEqual({ code: 255, stdout: Buffer.from('out'), stderr: 'err' });
});

test('a missing program is a reply, and the shell goes on', async () => {
  const shell = await lab.connect();
  expect(await shell.run(['no-such-program'])).toMatchObject({ code: 127, stderr: expect.stringMatching(/not found/) });
  expect(await output(shell, 'printf', '\\n\\n')).toBe('\n\n');
});

test('a command that reads stdin does not swallow the next request', async () => {
  const shell = await lab.connect();
  expect(await Promise.all([output(shell, 'cat'), output(shell, 'echo', 'next')])).toEqual(['', 'next\n']);
});

test('2000 requests made in one tick run in order, and each gets its own reply', async () => {
  const shell = await lab.connect();
  shell.load('count() { n=$((n + 1)); echo "$n"; echo "$1" >&2; return $((n % 256)); }');
  const numbers = Array.from({ length: 2000 }, (_, index) => index + 1);
  const replies = await Promise.all(numbers.map((n) => shell.run(['count', `${n}`])));
  expect(replies.map(({ code, stdout, stderr }) => [code, `${stdout}`, stderr])).toEqual(
    numbers.map((n) => [n % 256, `${n}\n`, `${n}`]),
  );
});

test('a megabyte of random bytes goes there and back', async () => {
  const shell = await lab.connect();
  const bytes = randomBytes(MIB);
  shell.load('decode() { printf %s "$1" | base64 -d; }');
  const { stdout } = await shell.run(['decode', bytes.toString('base64')]);
  expect(stdout.equals(bytes)).toBe(true);
});

test('a reply just under the limit comes whole, beside a flood on stderr', async () => {
  const script = `yes | head -c ${4 * MIB} >&2 & head -c ${31 * MIB} /dev/zero; wait`;
  const { stdout, stderr } = await (await lab.connect()).run(['sh', '-c', script]);
  expect(stdout.equals(Buffer.alloc(31 * MIB))).toBe(true);
  expect(stderr.length).toBe(4 * MIB - 1);
});

test.each(['yes', 'yes >&2'])('endless output (%s) is cut off', async (script) => {
  await expectFailure((await lab.connect()).run(['sh', '-c', script]), 'reply-too-large', '32 MiB');
});

test('hostile words stay text', async () => {
  const words = [
    ...['$(touch /ran)', '`touch /ran`', "'; touch /ran; '", '"; touch /ran; "', '\ntouch /ran\n', '>/ran'],
    ...['', ' ', "'", '\\', "\\'", '$MARK', '*', '~', '#', 'a=b', '{a,b}', '-n', '!', '\r\n', 'Łódź 节点 🚀'],
  ];
  const echoed = await output(await lab.connect(), 'printf', '%s\\0', ...words);
  expect(echoed.split('\0')).toEqual([...words, '']);
  expect(await lab.sshd.sh('ls /')).not.toMatch(/^ran$/m);
});

test('any text without a NUL comes back as it went', async () => {
  const shell = await lab.connect();
  const texts = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: 'binary-ascii' }));
  const roundTrip = async (text) => void expect(await output(shell, 'printf', '%s', text)).toBe(text);
  const withoutNul = texts.filter((text) => !text.includes('\0'));
  await fc.assert(fc.asyncProperty(withoutNul, roundTrip), { numRuns: 300 });
});

test('a word with a NUL, which sh would drop, fails its request alone', async () => {
  const shell = await lab.connect();
  await output(shell, 'touch', '/kept');
  expect(await shell.run(['rm', '/ke\0pt'])).toMatchObject({ code: 126, stderr: expect.stringContaining('NUL') });
  expect(await output(shell, 'ls', '/kept')).toBe('/kept\n');
});

test('a request that hangs fails at its deadline, with those behind it and after it', async () => {
  const shell = await lab.connect();
  const requests = [shell.run(['sleep', '603'], 300), shell.run(['true'])];
  const message = '`sleep` within 0.3 s';
  await Promise.all(requests.map((request) => expectFailure(request, 'timed-out', message)));
  await expectFailure(shell.run(['true']), 'timed-out', message);
});

test('a request is not charged for its wait in the queue', async () => {
  const shell = await lab.connect();
  const replies = await Promise.all([shell.run(['sleep', '1.5']), shell.run(['true'], 1000)]);
  expect(replies.map(({ code }) => code)).toEqual([0, 0]);
});

test('there is no partial reply when the shell is killed', async () => {
  const shell = await lab.connect();
  await expectFailure(shell.run(['sh', '-c', 'echo half; kill -KILL $PPID']), 'connection-lost', 'the shell ended');
});
