import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { Session } from '../../src/transport/session.ts';

/** A session with two requests sent, whose other end is the test. */
async function start() {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const session = new Session({ stdin, stdout, stderr, destroy() {} });
  const replies = Promise.all([session.run(['first']), session.run(['second'])]);
  const [sent] = await once(stdin, 'data');
  return { replies, stdout, stderr, sent: `${sent}`, mark: /^MARK=(\w+)/.exec(sent)[1] };
}

test('requests of one tick travel in one write', async () => {
  const { replies, stdout, stderr, sent, mark } = await start();
  stdout.write(`\n${mark} 0\n`.repeat(2));
  stderr.write(`\n${mark}\n`.repeat(2));
  await replies;
  expect(sent).toMatch(/\nrequest first\nrequest second\n$/);
});

test('replies are the same wherever the network cuts them', async () => {
  const long = 'a line\n'.repeat(9);
  for (let size = 1; size < 200; size++) {
    const { replies, stdout, stderr, mark } = await start();
    const send = (stream, text) => {
      for (let at = 0; at < text.length; at += size) stream.write(text.slice(at, at + size));
    };
    send(stdout, `${long}\n${mark} 255\n\n${mark.slice(0, -1)}\n${mark} 0\n`);
    send(stderr, `\n${mark}\n${long}\n${mark}\n`);
    expect(await replies).toEqual([
      { code: 255, stdout: Buffer.from(long), stderr: '' },
      { code: 0, stdout: Buffer.from(`\n${mark.slice(0, -1)}`), stderr: long.trim() },
    ]);
  }
});
