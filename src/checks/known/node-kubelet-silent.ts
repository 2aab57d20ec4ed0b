import { nodeServicesOf, runsOthersPods } from '../../facts/facts.ts';
import { healthzCommand, USUAL_HEALTHZ } from '../../facts/kubelet/live.ts';
import { check } from '../check.ts';

export const nodeKubeletSilent = check(
  {
    id: 'node-kubelet-silent',
    severity: 'warning',
    when: 'always',
    needs: [],
    summary:
      'On a node whose kubelet provision does not manage, no kubelet answers `healthz` at its usual address. A run is undone where one answered before it.',
  },
  (facts) => {
    const [unit = 'UNIT'] = nodeServicesOf(facts);
    if (!runsOthersPods(facts) || facts.questions.ask(...healthzCommand(USUAL_HEALTHZ)).text.trim() === 'ok') return [];
    return [
      {
        message: `No healthy kubelet answers at ${USUAL_HEALTHZ}.`,
        remedy: `Unless this is a server that runs no pods, see \`journalctl -u ${unit}\`.`,
      },
    ];
  },
);
