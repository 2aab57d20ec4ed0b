import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'fast', include: ['test/**/*.test.ts'], isolate: false, testTimeout: 20_000 } },
      {
        test: {
          name: 'transport',
          include: ['molecule-like/transport/*.test.ts'],
          fileParallelism: false,
          testTimeout: MINUTE,
          hookTimeout: 10 * MINUTE,
        },
      },
      {
        test: {
          name: 'containers',
          include: ['molecule-like/*/containers.test.ts'],
          fileParallelism: false,
          testTimeout: 5 * MINUTE,
          hookTimeout: 5 * MINUTE,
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
      {
        test: {
          name: 'nodes',
          include: ['molecule-like/*/scenario.test.ts'],
          globalSetup: 'molecule-like/lab/setup.ts',
          // One emulated machine keeps two cores busy.
          fileParallelism: false,
          testTimeout: 15 * MINUTE,
          hookTimeout: 15 * MINUTE,
        },
      },
    ],
  },
});
