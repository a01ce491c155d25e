import { expect, test } from 'vitest'
import { reportCsv, reportJson } from './report-formats.ts'

const day = { date: '2026-11-01', knownTokens: 5, reportedCostUsd: 0.5, estimatedCostUsd: 0, active: true }
const used = {
  model: 'a/b',
  tokens: 5,
  reportedCostUsd: 0.5,
  estimatedCostUsd: 0,
  costUsd: 0.75,
  unfinishedReportedCostUsd: 0,
  unpricedTokens: 0,
}
const unfinished = { tokens: 9, reportedCostUsd: 0, estimatedCostUsd: 0.25 }

function builtFor(names, gaps = ['disabled', 'legacy']) {
  const daily = [{ ...day, tokens: gaps.length > 0 ? null : 5, gaps }]
  const projects = names.map((name, index) => [
    `id${index}`,
    { name, source: 'wld', person: { name: 'Ada' }, daily: [], unfinished },
  ])
  return {
    report: { timeZone: 'UTC', total: { daily }, projects: Object.fromEntries(projects), people: [] },
    projectDays: new Map(projects.map(([id]) => [id, (index) => ({ day: daily[index], usage: [used] })])),
  }
}

const lineFor = (name, gaps) => [...reportCsv(builtFor([name], gaps))].join('').split('\n')[1]

test('on a day with a gap, what is known stands in its column, and what is unknown is an empty cell', () => {
  expect(lineFor('shop')).toBe(
    '2026-11-01,UTC,shop,id0,Ada,5,5,0.5,,true,disabled legacy,9,,0.25,wld,a/b,0.75,0.5,0.25,,',
  )
  expect(lineFor('shop', [])).toBe('2026-11-01,UTC,shop,id0,Ada,5,5,0.5,0,true,,9,,0.25,wld,a/b,0.75,0.5,0.25,0,0')
})

test.each([
  ['=1+1', "'=1+1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  ['-2', "'-2"],
  ['+a,"b"', `"'+a,""b"""`],
  ['a;=1', `"a;'=1"`],
  ['a-b', 'a-b'],
])('the name %s stays text in a spreadsheet', (name, cell) => {
  expect(lineFor(name)).toContain(`,UTC,${cell},id0,`)
})

test.each([0, 2])('with an indent of %i, the pieces join to the JSON of the whole report', (indent) => {
  const built = builtFor(['a "b"\n}', 'c'])
  const whole = structuredClone(built.report)
  for (const project of Object.values(whole.projects)) project.daily = whole.total.daily
  expect([...reportJson(built, indent)].join('')).toBe(JSON.stringify(whole, null, indent))
  expect(JSON.parse([...reportJson(builtFor([]), indent)].join('')).projects).toEqual({})
})
