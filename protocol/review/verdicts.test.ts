import fc from 'fast-check'
import { expect, test } from 'vitest'
import { received, written } from '../../e2e/support/reviews.ts'
import { aboutPlan, aboutVerdict } from './compose.ts'
import { outcomeOf, verdictsOn } from './verdicts.ts'

const verdict = (authorId, decision, { revision = 2, hash = 'two', by = authorId } = {}) =>
  received(written(aboutVerdict(decision, revision, hash), { by }), { authorId })
const outcome = async (...comments) => outcomeOf(verdictsOn(await Promise.all(comments), 2, 'two'))

test('a request for changes wins until its author withdraws it', async () => {
  const given = [verdict('ada', 'request_changes'), verdict('ben', 'approve')]
  expect(await outcome(...given)).toBe('request_changes')
  expect(await outcome(...given, verdict('ada', 'approve'))).toBe('approve')
})

test('a verdict counts only where both the number and the hash match', async () => {
  const stale = [await verdict('ada', 'approve', { revision: 1 }), await verdict('ben', 'approve', { hash: 'other' })]
  expect(verdictsOn(stale, 2, 'two').map(({ counts }) => counts)).toEqual([false, false])
  expect(await outcome(...stale)).toBeUndefined()
})

test("taking someone's name does not overrule them", async () => {
  expect(await outcome(verdict('ada', 'request_changes'), verdict('eve', 'approve', { by: 'ada' }))).toBe(
    'request_changes',
  )
})

test('saying "Approved" is no verdict', async () => {
  expect(await outcome(received(written(aboutPlan(2), { text: 'Approved revision 2.' })))).toBeUndefined()
})

test("in any history the outcome is that of each author's last verdict on this revision", async () => {
  const step = fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('approve', 'request_changes'), fc.boolean())
  await fc.assert(
    fc.asyncProperty(fc.array(step), async (steps) => {
      const comments = steps.map(([author, decision, isCurrent]) =>
        verdict(author, decision, isCurrent ? {} : { revision: 1, hash: 'one' }),
      )
      const last = Object.values(Object.fromEntries(steps.filter(([, , isCurrent]) => isCurrent)))
      expect(await outcome(...comments.reverse())).toBe(['request_changes', 'approve'].find((d) => last.includes(d)))
    }),
  )
})
