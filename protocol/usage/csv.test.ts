import { expect, test } from 'vitest'
import { reportCsv } from './csv.ts'

const day = {
  date: '2026-11-01',
  tokens: null,
  knownTokens: 5,
  reportedCostUsd: 0.5,
  estimatedCostUsd: 0,
  active: true,
}

function lineFor(name) {
  const daily = [{ ...day, gaps: ['disabled', 'legacy'] }]
  const projects = { id: { name, person: { name: 'Ada' }, daily } }
  return reportCsv({ timeZone: 'UTC', total: { daily }, projects }).split('\n')[1]
}

test('an unknown total is an empty cell, beside the known subtotal', () => {
  expect(lineFor('shop')).toBe('2026-11-01,UTC,shop,id,Ada,,5,0.5,0,true,disabled legacy')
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
