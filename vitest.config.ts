import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // biome-ignore lint/style/noProcessEnv: this is the test runner's setting, not the product's
    setupFiles: ['test/support/loopback-only.mjs', ...(process.env.CI ? ['.ci/racing-tests.ts'] : [])],
    env: { TRANCO_URL: 'off', DEEP_RESEARCH_ENV_FILES: 'home' },
    // Vitest would leave a core free, which on two cores means one file at a time. These tests often wait.
    maxWorkers: availableParallelism(),
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
