import { expect, test } from 'vitest'
import { addDays } from '../../protocol/usage/dates.ts'
import { periodOf } from './period.ts'

test.each([
  ['America/Los_Angeles', '2026-11-01', '2026-11-01T07:00', 25],
  ['Europe/Berlin', '2026-03-29', '2026-03-28T23:00', 23],
  ['America/Santiago', '2026-09-06', '2026-09-06T04:00', 23],
  ['Australia/Lord_Howe', '2026-04-05', '2026-04-04T13:00', 24.5],
  ['Asia/Kathmandu', '2026-06-01', '2026-05-31T18:15', 24],
  ['Pacific/Apia', '2011-12-30', '2011-12-30T10:00', 0],
])('in %s, %s starts at %s UTC and has %d hours', (tz, date, start, hours) => {
  const day = periodOf({ tz, start: addDays(date, -2), end: addDays(date, 2) }, new Date()).days[2]
  expect(day).toEqual({ date, start: Date.parse(`${start}Z`), end: Date.parse(`${start}Z`) + hours * 3_600_000 })
})

test('an abbreviation or an offset is refused, and never taken for some other zone', () => {
  for (const tz of ['BST', 'ist', 'CST', '+05:07']) expect(() => periodOf({ tz }, new Date())).toThrow('IANA name')
  for (const tz of ['UTC', 'GMT', 'CET', 'Etc/GMT+5']) expect(periodOf({ tz }, new Date()).timeZone).toBe(tz)
})
