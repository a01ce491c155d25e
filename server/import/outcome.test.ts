import { expect, test } from 'vitest'
import { outcomeOf } from './outcome.ts'

test.each([
  ['added', {}],
  ['deleted', { wasDeletedHere: true, hasExpired: true }],
  ['present', { isHere: true, wasChangedHere: true, hasExpired: true }],
  ['updated', { isHere: true, isNewerInFile: true }],
  ['diverged', { isHere: true, isNewerInFile: true, wasChangedHere: true }],
  ['expired', { isHere: true, isNewerInFile: true, hasExpired: true }],
])('a space is %s when %o', (outcome, space) => {
  expect(outcomeOf(space, false)).toBe(outcome)
})

test('an expired space is taken on request, unless it was deleted here', () => {
  expect([false, true].map((keep) => outcomeOf({ hasExpired: true }, keep))).toEqual(['expired', 'added'])
  expect(outcomeOf({ hasExpired: true, wasDeletedHere: true }, true)).toBe('deleted')
})
