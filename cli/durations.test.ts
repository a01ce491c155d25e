import { expect, test } from 'vitest'
import { parseExpiry, parseTimeout } from './durations.ts'

const now = new Date('2030-01-01T00:00:00Z')

test.each([
  ['12h', new Date('2030-01-01T12:00:00Z')],
  [' 7 Days ', new Date('2030-01-08T00:00:00Z')],
  ['2030-02-01T10:00+02:00', new Date('2030-02-01T08:00:00Z')],
  ['2030-02-01 10:00', new Date(2030, 1, 1, 10)],
  ['2030-02-01', new Date(2030, 1, 1, 23, 59, 59)],
])('--expires %j is understood', (text, expiry) => {
  expect(parseExpiry(text, now)).toEqual(expiry)
})

test.each(['7', '0d', '-1d', '01/02/2030', '2030-02-30', '2029-01-01', '99999y', ''])(
  '--expires %j is refused, not guessed at',
  (text) => expect(() => parseExpiry(text, now)).toThrow(expect.objectContaining({ code: 'bad_option' })),
)

test('--timeout takes a bare number for seconds', () => {
  expect(['90', '1.5m'].map(parseTimeout)).toEqual([90_000, 90_000])
  expect(() => parseTimeout('soon')).toThrow('--timeout')
})
