import { expect, test } from 'vitest'
import { compare, hasRecordOf } from './comparison.ts'

const none = { value: 0, exclusions: 0 }
const share = (usd) => ({
  spend: { usd },
  tokens: { value: 1, exclusions: 0 },
  reportedCostUsd: none,
  estimatedCostUsd: none,
  latencyMs: none,
})
const began = {
  'wld Ada': '09-01',
  'wld Ben': '10-25',
  'claude Ada': '09-01',
  'claude Ben': '10-20',
  'pi Ada': '10-02',
}

/** `spent` is by source and person. */
function reportOf(start, end, spent, gapDays = {}) {
  const projects = Object.entries(spent).map(([key, usd]) => {
    const [source, name] = key.split(' ')
    const recordedFrom = `2026-${began[key]}T00:00:00Z`
    const coverage = { gapDays: gapDays[source] ?? {} }
    return { source, person: { id: name, name }, recordedFrom, coverage, sources: { [source]: share(usd) } }
  })
  return { timeZone: 'UTC', period: { start, end }, projects: { ...projects } }
}

function compared(now, before, gapDays) {
  const previous = reportOf('2026-10-01', '2026-11-01', before, gapDays)
  const { leftOut, changeIn } = compare(reportOf('2026-11-01', '2026-12-01', now), previous)
  return [leftOut, changeIn((it) => it.spend.usd)]
}

test("days before a source's oldest transcript are unknown, so that source is left out of the change", () => {
  expect(compared({ 'wld Ada': 15, 'pi Ada': 900 }, { 'wld Ada': 10, 'pi Ada': 300 })).toEqual([['Pi'], 0.5])
})

test("one person's old transcripts do not make another's days known", () => {
  const [now, before] = [
    { 'claude Ada': 15, 'claude Ben': 900 },
    { 'claude Ada': 10, 'claude Ben': 300 },
  ]
  expect(compared(now, before)).toEqual([['Claude Code (Ben)'], 0.5])
})

test('wld deletes nothing, so a person who begins to use it is part of the change', () => {
  expect(compared({ 'wld Ada': 10, 'wld Ben': 30 }, { 'wld Ada': 10, 'wld Ben': 10 })).toEqual([[], 1])
})

test('a source that was not collected through the earlier period is left out', () => {
  const [now, before] = [
    { 'wld Ada': 90, 'claude Ada': 15 },
    { 'wld Ada': 10, 'claude Ada': 10 },
  ]
  const silent = { not_yet_collected: 9 }
  expect(compared(now, before, { wld: silent })).toEqual([['wld'], 0.5])
  expect(compared(now, before, { wld: silent, claude: silent })).toEqual([['wld', 'Claude Code'], undefined])
})

test("another source's rows do not make a period known for wld", () => {
  const spent = { 'wld Ben': 0, 'claude Ada': 10 }
  expect(hasRecordOf('wld', reportOf('2026-10-01', '2026-10-25', spent))).toBe(false)
  expect(hasRecordOf('wld', reportOf('2026-10-01', '2026-10-26', spent))).toBe(true)
})
