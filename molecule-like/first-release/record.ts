// with-docker.ts --node tsx molecule-like/first-release/record.ts [NAME...]
// Has the first release write the fixtures. They are kept, so that only a new one needs this.
import { writeFile } from 'node:fs/promises';
import type { Guest } from '../lab/guest.ts';
import { LabNode } from '../lab/node.ts';
import { applyWithFirst, FIRST_RUN, fixturePath, NEW_CMDLINE, SECOND_RUN, SITE } from './release.ts';

/** The journal, and each file that it names. The reserve is only random bytes. */
const PACK = `tar --create --gzip --numeric-owner --exclude=reserve --file /root/fixture.tar.gz /var/lib/provision \
  $(sed -n 's/.*"target": "\\(.*\\)",/\\1/p' /var/lib/provision/runs/*/run.json | grep -v ^/var/lib/provision | sort -u) \
  $(find /etc/systemd/system -name provision-undo.service)`;

const FIXTURES: Record<string, (node: LabNode<Guest>) => Promise<unknown>> = {
  async committed(node) {
    await node.vm.sh(SITE);
    for (const declared of [FIRST_RUN, SECOND_RUN]) await applyWithFirst(node, declared);
    await node.vm.sh(PACK);
  },
  async open(node) {
    await node.vm.sh(SITE);
    await applyWithFirst(node, { ...SECOND_RUN, verify: { commands: [PACK] } });
  },
  async 'awaiting-reboot'(node) {
    await applyWithFirst(node, NEW_CMDLINE);
    await node.vm.sh(PACK);
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(FIXTURES)) {
  const node = await (name === 'awaiting-reboot' ? LabNode.create('healthy') : LabNode.inContainer());
  try {
    await FIXTURES[name](node);
    await writeFile(fixturePath(name), await node.vm.sh('base64 /root/fixture.tar.gz'), 'base64');
  } finally {
    await node.destroy();
  }
}
