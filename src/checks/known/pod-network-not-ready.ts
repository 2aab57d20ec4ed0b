import { absolute } from '../../facts/file-tree.ts';
import { lastFlag } from '../../formats/kubelet/flags.ts';
import { getIn } from '../../model/json.ts';
import { check, quoting } from '../check.ts';

export const podNetworkNotReady = check(
  {
    id: 'pod-network-not-ready',
    severity: 'error',
    when: 'doctor',
    summary: 'containerd has no CNI configuration on a node that has joined, which keeps the node NotReady.',
  },
  ({ containerd, files, next }) => {
    const kubeconfig = lastFlag(next.kubelet.flags, 'kubeconfig')?.value;
    const fault = containerd.cri?.networkFault;
    if (!fault || next.kubelet.awaitingJoin || !kubeconfig || !files.stat(absolute(kubeconfig))) return [];
    const directory = String(getIn(containerd.cri?.config, ['cni', 'confDir']) ?? '/etc/cni/net.d');
    const remedy = `Look at the network plugin's pod on this node. It should write a file to ${directory}.`;
    return [
      {
        message: `The pod network is not ready, so neither is the node.${quoting(fault)}`,
        remedy,
        source: { file: directory },
      },
    ];
  },
);
