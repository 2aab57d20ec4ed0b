import { kubeconfigOf } from '../../facts/cluster/api.ts';
import { whyNoNode } from '../../facts/cluster/node.ts';
import { check } from '../check.ts';

export const clusterNotChecked = check(
  {
    id: 'cluster-not-checked',
    severity: 'warning',
    when: 'always',
    summary:
      "The kubelet's credential gets no Node from the API server, so the cluster's view of the node is not known.",
  },
  (facts) => {
    const [kubeconfig, fault] = [kubeconfigOf(facts), whyNoNode(facts)];
    if (!kubeconfig || fault === undefined) return [];
    return [
      {
        message: `The node could not ask the cluster about its Node and its pods with ${kubeconfig}: ${fault}.`,
        remedy: 'See that the node can reach its API server, and look at `kubectl describe node` yourself.',
        source: { file: kubeconfig },
      },
    ];
  },
);
