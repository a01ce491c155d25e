import { expect, test } from 'vitest'
import { judgeDisk } from './disk.ts'
import { checkHttps, judgeExpiry } from './https.ts'

test.each([
  [0.2, 20, 'failure'],
  [0.9, 2, 'warning'],
  [1.9, 20, 'warning'],
  [2.1, 20, 'ok'],
  [50, 2000, 'ok'],
  [0, 0, 'skipped'],
])('%s GiB free of %s is: %s', (free, total, status) => {
  expect(judgeDisk('/data', free * 2 ** 30, total * 2 ** 30).status).toBe(status)
})

test.each([
  [90 * 24, 30 * 24, 'ok'],
  [90 * 24, 13 * 24, 'warning'],
  [12, 4, 'ok'],
  [12, 1, 'warning'],
])('a certificate of %s hours with %s left is: %s', (lifetime, left, status) => {
  const hours = (count) => new Date(count * 3_600_000)
  expect(judgeExpiry(hours(0), hours(lifetime), hours(lifetime - left)).status).toBe(status)
})

test('plain HTTP is a warning, unless it never leaves the machine', async () => {
  expect((await checkHttps('http://plans.example')).status).toBe('warning')
  expect((await checkHttps('http://localhost:1')).status).toBe('ok')
})
