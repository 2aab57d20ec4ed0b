import { defaultEvictionHard } from '../formats/kubelet/fields.ts';
import { error, warning } from '../model/finding.ts';
import { objectIn } from '../model/json.ts';
import { blame, type Check, quoting } from './check.ts';

export const kubeletUnhealthy: Check = ({ kubelet, next }) => {
  if (kubelet.healthy || next.kubelet.awaitingJoin) return [];
  const message = `The kubelet is ${kubelet.process ? 'not healthy' : 'not running'}.${quoting(kubelet.complaint)}`;
  return [error('kubelet-unhealthy', { message, remedy: 'The rest of its log is in `journalctl -u kubelet`.' })];
};

export const kubeletCannotStart: Check = ({ next }) =>
  next.kubelet.problems.map((problem) => blame('kubelet-cannot-start', 'The kubelet would not start', problem));

export const podsCannotStart: Check = ({ next }) =>
  next.kubelet.hazards.map((hazard) =>
    blame('pods-cannot-start', 'The kubelet accepts a value that breaks pods', hazard),
  );

export const directiveSkipped: Check = ({ kubelet }) =>
  kubelet.skippedDirectives.map((problem) =>
    blame('unit-directive-skipped', 'A line of kubelet.unit has no effect', problem),
  );

export const dropInIgnored: Check = ({ next }) =>
  next.kubelet.config.ignored
    .filter((file) => /\.(ya?ml|json|conf)$/i.test(file))
    .map((file) =>
      warning('kubelet-drop-in-ignored', {
        message: `The kubelet does not read ${file}.`,
        remedy: file.endsWith('.conf')
          ? '--config-dir names a link: end it with a slash.'
          : 'Only names that end in .conf count.',
        source: { file },
      }),
    );

export const evictionDefaultsDropped: Check = ({ kubelet, next }) => {
  const { values, sources } = next.kubelet.config;
  const source = sources.get('evictionHard');
  const set = objectIn(values, ['evictionHard']);
  const dropped = Object.keys(defaultEvictionHard(kubelet.installed.minor)).filter((signal) => !(signal in set));
  // Lists written before this threshold existed lack it, and it alone is no news.
  if (!source || dropped.every((signal) => signal === 'imagefs.inodesFree')) return [];
  return [
    warning('eviction-defaults-dropped', {
      message: `The node has no hard eviction threshold for ${dropped.join(', ')}: a partial evictionHard replaced the defaults.`,
      remedy: 'Declare them under kubelet.config.evictionHard.',
      source,
    }),
  ];
};
