import { expect } from 'vitest';
import { kubeletScenario } from '../lab/scenario.ts';

const disks = { 'nodefs.available': '10%', 'nodefs.inodesFree': '5%', 'imagefs.available': '15%' };

kubeletScenario('one threshold in the config file has dropped the others', {
  async prepare(node) {
    await node.vm.sh(`
      echo 'evictionHard: { memory.available: 500Mi }' >>/var/lib/kubelet/config.yaml
      systemctl restart kubelet`);
    expect((await node.configz()).evictionHard).toEqual({ 'memory.available': '500Mi' });
  },
  declare: { kubelet: { config: { evictionHard: disks } } },
  async verify(node) {
    expect((await node.configz()).evictionHard).toEqual({ 'memory.available': '500Mi', ...disks });
  },
});

kubeletScenario('one declared threshold keeps the others', {
  async prepare(node) {
    expect((await node.configz()).evictionHard).toMatchObject({ 'memory.available': '100Mi', ...disks });
  },
  declare: { kubelet: { config: { evictionHard: { 'memory.available': '200Mi' } } } },
  async verify(node) {
    expect((await node.configz()).evictionHard).toMatchObject({ 'memory.available': '200Mi', ...disks });
  },
});
