import { vi } from 'vitest'

/** `npm test` runs the short form, and `npm run faults` the full one. They differ only in how much is tried. */
export const isFullForm = process.env.FAULTS_FORM === 'full'
export const sized = (short, full) => (isFullForm ? full : short)

/** A bound on a hang, for tests that take long by design. */
export const patient = { timeout: sized(180_000, 900_000) }

/** Adds counts to the test's row in the table of `npm run faults`. */
export function record(task, figures) {
  task.meta.figures = { ...task.meta.figures, ...figures }
}

/** For tests that wait side by side, where `expect.poll` cannot tell them apart. */
export const eventually = (check) => vi.waitFor(check, { timeout: 45_000, interval: 20 })
