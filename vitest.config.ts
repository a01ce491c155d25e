import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    globalSetup: 'e2e/support/postgres.ts',
    setupFiles: 'e2e/support/seed.ts',
    // Tests mostly wait for a server or a browser.
    maxWorkers: '100%',
    // Bounds on a hang. No test is about time.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 20 } },
  },
})
