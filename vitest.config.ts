import { defineConfig, type TestProjectConfiguration } from 'vitest/config';

const MINUTE = 60_000;
/** Much of a test on containers is waiting. */
const SIDE_BY_SIDE = {
  maxWorkers: 3,
  maxConcurrency: 2,
  sequence: { groupOrder: 1 },
  testTimeout: 10 * MINUTE,
  hookTimeout: 10 * MINUTE,
};

function transport(name: string, files: string): TestProjectConfiguration {
  const include = [`molecule-like/transport/${files}.test.ts`];
  const env = { TRANSPORT: name };
  return {
    test: {
      name: `transport-${name}`,
      include,
      env,
      fileParallelism: false,
      testTimeout: MINUTE,
      hookTimeout: 10 * MINUTE,
    },
  };
}

function onVms(name: string, files: string): TestProjectConfiguration {
  return {
    test: {
      name,
      include: [files],
      globalSetup: 'molecule-like/lab/setup.ts',
      // An emulated machine needs a core to itself, and the controller needs the other.
      fileParallelism: false,
      testTimeout: 15 * MINUTE,
      hookTimeout: 30 * MINUTE,
    },
  };
}

export default defineConfig({
  test: {
    globalSetup: 'test/support/seed.ts',
    projects: [
      { test: { name: 'fast', include: ['test/**/*.test.ts'], isolate: false, testTimeout: 60_000 } },
      transport('ssh2', '*'),
      transport('openssh', '{requests,root-shell,failures,host-keys,ssh-config}'),
      transport('local', 'requests'),
      {
        test: {
          name: 'containers',
          include: ['molecule-like/*/containers.test.ts'],
          ...SIDE_BY_SIDE,
        },
      },
      {
        test: {
          name: 'sample',
          include: [
            'molecule-like/cluster/harmful.test.ts',
            'molecule-like/{differential,doctor,first-release,rollback,rollout,undo}/containers.test.ts',
          ],
          env: { SAMPLE: '1' },
          ...SIDE_BY_SIDE,
        },
      },
      {
        test: {
          name: 'cluster',
          include: ['molecule-like/cluster/*.test.ts'],
          fileParallelism: false,
          testTimeout: 15 * MINUTE,
          hookTimeout: 15 * MINUTE,
        },
      },
      {
        test: {
          name: 'tools',
          include: ['molecule-like/*/tools.test.ts'],
          testTimeout: 2 * MINUTE,
          hookTimeout: 10 * MINUTE,
        },
      },
      {
        test: {
          name: 'package',
          include: ['molecule-like/package/*.test.ts'],
          testTimeout: 5 * MINUTE,
          hookTimeout: 5 * MINUTE,
        },
      },
      onVms('nodes', 'molecule-like/*/scenario.test.ts'),
      onVms('matrix', 'molecule-like/matrix/*.test.ts'),
    ],
  },
});
