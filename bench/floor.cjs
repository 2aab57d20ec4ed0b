// The floor: bare ssh2 sends each host the reads of a check in one command, and compares nothing.
const { readFileSync } = require('node:fs');
const { Client } = require('ssh2');

for (const { port, identityFile, script } of JSON.parse(readFileSync(process.argv[2], 'utf8'))) {
  const client = new Client();
  client.on('ready', () =>
    client.exec('sudo -n sh', (cause, channel) => {
      if (cause) throw cause;
      channel.on('close', (code) => {
        process.exitCode ||= code;
        client.destroy();
      });
      channel.stderr.resume();
      channel.resume().end(script);
    }),
  );
  client.connect({ host: '127.0.0.1', port, username: 'ops', privateKey: readFileSync(identityFile), readyTimeout: 0 });
  client.setNoDelay(true);
}
