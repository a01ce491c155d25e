import { hash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { sentBy } from '../../../db/usage/rows.ts'
import { arbitraryLines, zones } from '../../../e2e/usage/arbitrary-journal.ts'
import { fixture } from '../../../e2e/usage/fixtures.ts'
import { groupIdsOf, isInGroups } from '../../../protocol/usage/groups.ts'
import { RowPacker, unpackRows } from '../../../protocol/usage/packed-rows.ts'
import { pricingBy } from '../../../protocol/usage/prices.ts'
import { publishedPrices } from '../../../protocol/usage/published-prices.ts'
import { addUp as addUpPriced } from './add-up.ts'
import { sumsVersion } from './version.ts'

const addUp = (rows) => addUpPriced(rows, pricingBy([publishedPrices]))

function rowsOf(lines) {
  const packer = new RowPacker()
  for (const [index, line] of lines.entries()) packer.add(line, index + 1)
  return sentBy('laptop', unpackRows(packer.packed))
}

const totalOf = (sums, table, field) => [...sums[table].values()].reduce((total, sum) => total + sum[field], 0)
const sample = fixture('journal').journals.map(({ lines }) => addUp(rowsOf(lines)))

test('the sample journals have 42,053 tokens, and 9,900 more in unfinished executions', () => {
  const tokensIn = (field) => sample.reduce((total, sums) => total + totalOf(sums, 'usage', field), 0)
  expect([tokensIn('tokens'), tokensIn('unfinishedTokens')]).toEqual([42_053, 9900])
})

test('a change to what the rules add comes with a new version, so that stored sums are made again', () => {
  const sums = sample.flatMap(Object.values).flatMap((table) => [...table.values()].map((sum) => JSON.stringify(sum)))
  expect({ [sumsVersion]: hash('sha256', sums.sort().join()).slice(0, 12) }).toEqual({
    'rules 2, genai-prices 0.4.3': '80ec2da07cd9',
  })
  const { version } = JSON.parse(readFileSync('node_modules/@pydantic/genai-prices/package.json', 'utf8'))
  expect(sumsVersion).toContain(`genai-prices ${version}`)
})

const journals = arbitraryLines(zones[0]).map(rowsOf)

test('the order of the rows changes nothing', () => {
  fc.assert(
    fc.property(journals, (rows) => void expect(addUp(rows.toReversed())).toEqual(addUp(rows))),
    { numRuns: 25 },
  )
})

test('no rule looks beyond the groups of a row: parts that share none add up to the whole', () => {
  fc.assert(
    fc.property(journals, (rows) => {
      let part = rows.filter(({ v }) => v === 2).slice(0, 1)
      for (let before = 0; part.length > before; ) {
        const [groupIds, known] = [new Set(groupIdsOf(part)), part]
        before = part.length
        part = rows.filter((row) => known.includes(row) || isInGroups(row, groupIds))
      }
      const [whole, ...parts] = [rows, part, rows.filter((row) => !part.includes(row))].map(addUp)
      for (const [table, sums] of Object.entries(whole)) {
        const field = table === 'usage' ? 'tokens' : 'count'
        for (const [key, sum] of sums) {
          expect(parts.reduce((total, it) => total + (it[table].get(key)?.[field] ?? 0), 0)).toBe(sum[field])
        }
      }
    }),
    { numRuns: 40 },
  )
})
