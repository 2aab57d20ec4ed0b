import { speaksOfWorkload } from '../../facts/failures/failure.ts';
import { failuresOn } from '../../facts/failures/index.ts';
import { pathFaultIn } from '../../facts/suspects/paths.ts';
import { settingsNamedIn } from '../../facts/suspects/settings.ts';
import { where } from '../../model/finding.ts';
import { behind, check, DAEMON_NAMES, faultFrom } from '../check.ts';

export const failureNamesFile = check(
  {
    id: 'failure-names-file',
    severity: 'warning',
    when: 'doctor',
    summary:
      'A daemon is down or keeps failing over a path that is missing, empty, of the wrong kind, locked, unreadable or on the wrong kind of mount. It is an error while the daemon is down or pods get no sandbox.',
  },
  (facts) =>
    failuresOn(facts).flatMap((failure) => {
      const fault = !speaksOfWorkload(failure) && pathFaultIn(failure, facts);
      if (!fault) return [];
      const setting = settingsNamedIn(failure, facts).find(
        ({ word, by }) => by === 'value' && fault.path.includes(word),
      );
      const isMissing = fault.source?.file === fault.path && !facts.files.stat(fault.path);
      return {
        ...faultFrom(`${DAEMON_NAMES[failure.daemon]} has trouble with a path`, fault),
        source: (isMissing && setting?.source) || fault.source,
        evidence: setting && [`the path comes from ${setting.name} (${where(setting.source)})`],
        ...behind(failure, fault.source?.file),
      };
    }),
);
