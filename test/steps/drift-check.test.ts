import { expect, test } from 'vitest';
import { lines } from '../support/files.ts';
import { debian } from '../support/loaders.ts';
import { applied, bootNode } from '../support/node.ts';
import { ids, kinds, proposal } from '../support/plans.ts';

const build = (digit) => ({ path: `/opt/provision/bin/provision-${digit}`, sha256: digit.repeat(64) });
const checking = (executable = build('a'), more = {}) => ({
  driftCheck: { every: '1h', metricsFile: '/m/a.prom', executable, ...more },
});
const timer = (state) => ({ 'systemctl show .*timer': lines('LoadState=loaded', `ActiveState=${state}`) });
const fresh = bootNode({ programs: timer('inactive') });
const running = () => ({
  ...applied(fresh, proposal(fresh, checking()).plan),
  questions: bootNode({ programs: { ...timer('active'), 'sha256sum .*-a$': 'a'.repeat(64) } }).questions,
});
const both = ({ plan }) => [kinds(plan.actions), kinds(plan.undo)];
const [START, STOP] = ['restart', 'stop'].map((verb) => `${verb}-unit provision-drift-check.timer`);

test('the executable comes before the timer starts, and the undo takes the metrics too', () => {
  expect(both(proposal(fresh, checking()))).toEqual([
    ['install-executable', 'reload-systemd', START],
    [STOP, 'reload-systemd', 'delete-file', 'delete-file'],
  ]);
  expect(proposal(running(), checking()).status).toBe('ok');
});

test('a reload that systemd wants for every unit is no drift, and one for the timer alone is', () => {
  const stale = lines('ActiveState=active', 'NeedDaemonReload=yes');
  const statusWith = (units) => {
    const programs = { [`systemctl show .*(${units})`]: stale, sha256sum: 'a'.repeat(64) };
    return proposal({ ...running(), questions: bootNode({ programs }).questions }, checking()).status;
  };
  expect([statusWith('timer|basic.target'), statusWith('timer')]).toEqual(['ok', 'changed']);
});

test('the random delay lies inside the period, and a path stays one argument', () => {
  const { files } = proposal(fresh, checking(build('a'), { metricsFile: '/m/5% $a "b".prom' })).plan;
  const text = files.map(({ after }) => after).join('');
  expect(text).toContain('OnUnitActiveSec=2700\nRandomizedDelaySec=900\n');
  expect(text).toContain('--metrics-file "/m/5%% $$a \\"b\\".prom"\n');
});

test('a new build is in place before the old one goes', () => {
  expect(both(proposal(running(), checking(build('b'))))).toEqual([
    ['install-executable', 'reload-systemd', START, 'retire-executable'],
    ['restore-executable', 'reload-systemd', START, 'delete-file'],
  ]);
});

test('withdrawal stops the timer first, and removes the units, the executable and the metrics', () => {
  const outcome = proposal(running(), {});
  expect(outcome.plan.files.map(({ after }) => after)).toEqual([null, null, null]);
  expect(both(outcome)[0]).toEqual([STOP, 'reload-systemd', 'retire-executable', 'delete-file']);
});

test('a run that reboots installs it first', () => {
  const { plan } = proposal(
    debian({ programs: timer('inactive') }),
    { ...checking(), kernel: { cmdline: ['nosmt'] } },
    { reboot: true },
  );
  expect(kinds(plan.actions)).toContain('install-executable');
});

test.for([[{}], [{ '/p': { content: '', mode: 0o755 } }]])(
  'an executable.path that does not run is refused: %j',
  ([files]) => {
    expect(ids(proposal(bootNode({ files }), checking({ path: '/p' })))).toEqual(['executable-unusable']);
  },
);
