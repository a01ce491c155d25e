import fc from 'fast-check'
import { expect, test } from 'vitest'
import { received, written } from '../../e2e/support/reviews.ts'
import { aboutPlan, aboutVerdict } from './compose.ts'
import { outcomeOf, verdictsOn } from './verdicts.ts'

const verdict = (authorId, decision, { revision = 2, hash = 'two', by = authorId, text, ...fields } = {}) =>
  received(written(aboutVerdict(decision, revision, hash), { by, text }), { authorId, ...fields })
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

test("a revoked link's verdicts do not count, and bring no earlier one back", async () => {
  const links = [{ id: 'kept' }, { id: 'gone', revokedAt: '2030-01-01T00:00:00.000Z' }]
  const given = await Promise.all([
    verdict('ada', 'approve', { linkId: 'kept', text: '' }),
    verdict('ada', 'request_changes', { linkId: 'gone' }),
    verdict('ben', 'approve', { linkId: 'gone' }),
  ])
  const verdicts = verdictsOn(given, 2, 'two', links)
  expect(verdicts.map(({ reason }) => reason)).toEqual(['revoked', 'revoked'])
  expect(outcomeOf(verdicts)).toBeUndefined()
})

test('the note of a superseded verdict is listed until it is resolved', async () => {
  const given = await Promise.all([
    verdict('ada', 'request_changes', { text: 'Done.', resolved: true }),
    verdict('ada', 'request_changes', { text: 'No rollback.' }),
    verdict('ada', 'request_changes', { text: '' }),
    verdict('ada', 'approve', { text: 'Good enough.' }),
  ])
  expect(verdictsOn(given, 2, 'two')).toMatchObject([
    { comment: { text: 'No rollback.' }, counts: false, reason: 'superseded' },
    { comment: { text: 'Good enough.' }, counts: true },
  ])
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
