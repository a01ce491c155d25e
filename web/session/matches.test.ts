import { expect, test } from 'vitest'
import { findMatches, maxMatches, patternOf } from './matches.ts'

const find = (query, ...items) =>
  findMatches(
    items.map((item, index) => ({ id: `0-${index}`, ...item })),
    patternOf(query),
  )

test('each match counts, in the order that a tool call is shown', async () => {
  const call = { kind: 'tool', name: 'edit', subject: 'a.ts', input: [{ value: 'X' }], diff: '+x', output: 'x and x' }
  const places = (await find('x', call)).map(({ textIndex, start }) => [textIndex, start])
  expect(places).toEqual([
    [1, 1],
    [2, 0],
    [3, 0],
    [3, 6],
  ])
})

test('Markdown is searched as it reads, and plain text as it was typed', async () => {
  const text = 'Run **the** `npm\ntest` [step](https://a.test)s &amp; stop'
  const items = [
    { kind: 'user', text },
    { kind: 'assistant', text },
  ]
  expect(await find('the npm test steps & stop', ...items)).toEqual([{ itemId: '0-1', textIndex: 0, start: 4 }])
  expect(await find('**the**', ...items)).toEqual([{ itemId: '0-0', textIndex: 0, start: 4 }])
})

test('a search stops at its limit', async () => {
  expect(await find('.', { kind: 'user', text: '.'.repeat(2 * maxMatches) })).toHaveLength(maxMatches)
})
