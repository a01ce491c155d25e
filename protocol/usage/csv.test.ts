import { expect, test } from 'vitest'
import { reportCsv } from './csv.ts'

const day = {
  date: '2026-11-01',
  knownTokens: 5,
  reportedCostUsd: 0.5,
  estimatedCostUsd: 0,
  active: true,
}

const unfinished = { tokens: 9, reportedCostUsd: 0, estimatedCostUsd: 0.25 }

function lineFor(name, gaps = ['disabled', 'legacy']) {
  const daily = [{ ...day, tokens: gaps.length > 0 ? null : 5, gaps }]
  const projects = { id: { name, person: { name: 'Ada' }, daily, unfinished } }
  return reportCsv({ timeZone: 'UTC', total: { daily }, projects }).split('\n')[1]
}

test('what is unknown is an empty cell and never 0, beside the known subtotals', () => {
  expect(lineFor('shop')).toBe('2026-11-01,UTC,shop,id,Ada,,5,0.5,,true,disabled legacy,9,,0.25')
  expect(lineFor('shop', [])).toBe('2026-11-01,UTC,shop,id,Ada,5,5,0.5,0,true,,9,,0.25')
})

test.each([
  ['=1+1', "'=1+1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  ['-2', "'-2"],
  ['+a,"b"', `"'+a,""b"""`],
  ['a;=1', `"a;'=1"`],
  ['a-b', 'a-b'],
])('the name %s stays text in a spreadsheet', (name, cell) => {
  expect(lineFor(name)).toContain(`,UTC,${cell},id,`)
})
