import { configDefaults, defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    setupFiles: 'e2e/support/seed.ts',
    // Tests mostly wait for a server or a browser.
    maxWorkers: '100%',
    // These only bound a hang. No test is about time.
    testTimeout: 240_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
    projects: [
      // The tests beside the code need no database, browser or build, and share no state, so they can share workers.
      { extends: true, test: { name: 'unit', exclude: [...configDefaults.exclude, 'e2e/**'], isolate: false } },
      { extends: true, test: { name: 'e2e', include: ['e2e/**/*.test.ts'], globalSetup: 'e2e/support/postgres.ts' } },
    ],
  },
})
