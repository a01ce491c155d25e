import { expect, test } from 'vitest'
import { keyMaker } from './identity.ts'

const ts = '2026-11-01T12:00:00.000Z'
const keysOf = keyMaker('h', ['p'])

// The expected keys are those that version 0.1.0 stored for these rows.
test.each([
  [
    { v: 2, cwdHash: 'c0ffee00', eventId: '6513270e-269e-4d37-b2a7-4de452e6b438' },
    '3832054753244134948\t6513270e-269e-4d37-b2a7-4de452e6b438',
  ],
  [
    { v: 2, cwdHash: 'c0ffee00', eventId: 'repair_round:op1' },
    '3832054753244134948\t5beabe4d-001d-631e-33fb-ffff55ea23b5',
  ],
  [{ v: 1, event: 'collection_epoch', line: 1 }, '-3203272974811392731\t6b86b273-ff34-fce1-9d6b-804eff5a3f57'],
  [{ v: 1, event: 'triage_reported', line: 7 }, '7380184274578256534\td6d2b1e3-8856-b5d7-df95-d3f3558af650'],
])('the key of %j never changes', (row, key) => {
  expect(keysOf({ ts, ...row })).toEqual([key])
})
