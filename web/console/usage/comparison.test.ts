import { expect, test } from 'vitest'
import { compare } from './comparison.ts'

const none = { value: 0, exclusions: 0 }
const share = (usd) => ({
  spend: { usd },
  tokens: { value: 1, exclusions: 0 },
  reportedCostUsd: none,
  estimatedCostUsd: none,
  latencyMs: none,
})
const reportOf = (start, sources, gapDays = {}) => ({
  timeZone: 'UTC',
  period: { start },
  sourcesRecordedFrom: { wld: '2026-09-01T00:00:00Z', claude: '2026-10-20T00:00:00Z' },
  total: { sources },
  projects: { one: { coverage: { gapDays } } },
})
const now = reportOf('2026-11-01', { wld: share(15), claude: share(900) })

test("days before a source's oldest transcript are unknown, so that source is left out of the change", () => {
  const { newSources, changeIn } = compare(now, reportOf('2026-10-01', { wld: share(10), claude: share(300) }))
  expect([newSources, changeIn((it) => it.spend.usd)]).toEqual([['claude'], 0.5])
})

test('no change is stated against a period that no project was collected through', () => {
  const { changeIn } = compare(now, reportOf('2026-10-01', { wld: share(10) }, { not_yet_collected: 9 }))
  expect(changeIn((it) => it.spend.usd)).toBeUndefined()
})
