import fc from 'fast-check'
import { expect, test } from 'vitest'
import { capturedComments, capturedPlans } from '../../e2e/support/captured-plan.ts'
import { marked, received, spanOf, written } from '../../e2e/support/reviews.ts'
import { aboutSelection } from './compose.ts'
import { parseDocument } from './document.ts'
import { locate } from './locate.ts'

const plan = parseDocument(capturedPlans[0].plaintext.body)
const inline = (originalText, anchor) => ({ type: 'comment', originalText, anchor })
const startMeta = (parentTagName, parentIndex, textOffset) => ({ parentTagName, parentIndex, textOffset })

test.each([
  ['Who sets this limit?', 'passes a safe mooring limit', 0],
  ['中文也需要 🙏', '日本語', 0],
  ['How much longer?', 'retry', 1],
  ['Five would be safer.', 'every ten seconds', 0],
  ['Too slow for a storm surge.', '2 min', 0],
  ['Do these in the other order.', 'Remove the inline send.\nAsk the harbour', 0],
])('"%s", written in RunWield\'s page, lands on its words', async (body, words, nth) => {
  const { plaintext } = capturedComments.find(({ plaintext }) => plaintext?.body === body)
  const span = spanOf(plan, words, nth)
  expect(locate(plan, (await received(plaintext)).payload)).toEqual(span)
  expect(aboutSelection(plan, 1, span).anchor.blockId).toBe(plaintext.anchor.blockId)
})

test.each([
  ['a paragraph', 'go, go, «go», go', 'block-0', startMeta('P', 0, 8)],
  ['a later paragraph', 'go\n\ngo\n\n«go»\n\ngo', 'block-2', startMeta('P', 2, 0)],
  ['bold text', 'go **go «go»** go', 'block-0', startMeta('STRONG', 0, 3)],
  ['a list item', '- go go\n- go «go»', 'block-1', startMeta('SPAN', 5, 3)],
  ['a table', '| a | b |\n|-|-|\n| go | go |\n| «go» | go |', 'block-0', startMeta('TD', 2, 0)],
])('startMeta picks among repeats in %s', (_, source, blockId, meta) => {
  const { document, span } = marked(source)
  expect(locate(document, inline('go', { blockId, startOffset: 0, startMeta: meta }))).toEqual(span)
})

test('the block is found among more repeats than are weighed', () => {
  const { document, span } = marked(`${'go go\n\n'.repeat(700)}go «go»\n\n${'go go\n\n'.repeat(700)}`)
  expect(locate(document, inline('go', { blockId: 'block-700', startMeta: startMeta('P', 700, 3) }))).toEqual(span)
})

test('a repeat deep in one long block is found', () => {
  const { document, span } = marked(`${'go '.repeat(2000)}«go» ${'go '.repeat(2000)}`)
  expect(locate(document, inline('go', { blockId: 'block-0', startMeta: startMeta('P', 0, 6000) }))).toEqual(span)
})

test("a quote with another page's bullets and spacing is found", () => {
  const { document, span } = marked('1. «one\n2. two\n\n| a | b» |\n|-|-|')
  expect(locate(document, inline('one\n\n2.\ntwo\na\tb'))).toEqual(span)
})

test.each([
  ['is absent', 'stop', undefined],
  ['repeats, with no hint', 'go', undefined],
  ['repeats, with a hint that fits two', 'go', { blockId: 'block-1' }],
])('a quote that %s is put nowhere', (_, quote, anchor) => {
  expect(locate(parseDocument('go\n\nwait\n\ngo'), inline(quote, anchor))).toBeUndefined()
})

test('a position that does not hold the quote is not believed', () => {
  const payload = { ...inline('2 min'), position: { unit: 'utf16', start: 0, end: 5 } }
  expect(locate(plan, payload)).toEqual(spanOf(plan, '2 min'))
})

test('any selection made here is found again exactly', async () => {
  await fc.assert(
    fc.asyncProperty(fc.nat(plan.text.length - 41), fc.integer({ min: 1, max: 40 }), async (start, length) => {
      const span = { start, end: start + length }
      fc.pre(plan.text.slice(start, span.end).trim() !== '')
      expect(locate(plan, (await received(written(aboutSelection(plan, 1, span)))).payload)).toEqual(span)
    }),
  )
})
