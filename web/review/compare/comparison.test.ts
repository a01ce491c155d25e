import { expect, test } from 'vitest'
import { capturedPlans } from '../../../e2e/support/captured-plan.ts'
import { parseDocument } from '../../../protocol/review/document.ts'
import { compareRevisions } from './comparison.ts'
import { textOf } from './words.ts'

const revision = (body, metadata = {}) => ({ number: 1, payload: { body, metadata }, document: parseDocument(body) })

test('a push by wld, which reorders the front matter and rewrites its times, shows only what its author changed', () => {
  const [before, after] = capturedPlans.map(({ plaintext }) => plaintext.metadata)
  expect(after).toHaveProperty('updatedAt')
  expect(compareRevisions(revision('Text', before), revision('Text', after)).changeCount).toBe(0)
  const { tree, changeCount } = compareRevisions(
    revision('Text', before),
    revision('Text', { ...after, status: 'ready' }),
  )
  expect([changeCount, textOf(tree.children[0])]).toEqual([1, 'status: draftready'])
})

test("a time in another document's front matter is a change like any other", () => {
  expect(compareRevisions(revision('Text', { updatedAt: 1 }), revision('Text', { updatedAt: 2 })).changeCount).toBe(1)
})

test('revisions that look the same show the lines of Markdown that differ, unless only their spacing does', () => {
  const { tree, changeCount } = compareRevisions(revision('1. a\n1. b'), revision('1. a\n2. b\n'))
  expect([changeCount, textOf(tree.children[1])]).toEqual([1, '12. b'])
  expect(compareRevisions(revision('a b\n'), revision('a\nb')).changeCount).toBe(0)
})

test('a comment in the front matter is shown, since an agent reads it', () => {
  const withPreface = (preface) => ({ ...revision('Text'), payload: { body: 'Text', metadata: { a: 1 }, preface } })
  const { tree } = compareRevisions(withPreface('---\na: 1\n---\n'), withPreface('---\na: 1 # skip it\n---\n'))
  expect(textOf(tree.children[0])).toBe('YAML comments: # skip it')
})
