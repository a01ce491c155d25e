import { expect, test } from 'vitest'
import { received, written } from '../../e2e/support/reviews.ts'
import { emailHashIn } from '../hashes.ts'
import { judge, oneApproval, outcomeUnder } from './approval-rule.ts'
import { aboutPlan, aboutVerdict } from './compose.ts'
import { verdictsOn } from './verdicts.ts'

const adasId = '0a0a0a0a-0a0a-4a0a-8a0a-0a0a0a0a0a0a'
const author = { id: 'author', name: 'Author', revisions: [1, 2] }

/** A verified verdict, and its person as the server lists them. */
async function verdictOf(name, changes = {}) {
  const { id = name, decision = 'approve', revision = 2, hash = 'hash', spaceId = 'space', says = decision } = changes
  const fields = { person: { id, name }, standing: decision, linkId: changes.linkId }
  const comment = await received(written(aboutVerdict(says, revision, hash, spaceId)), fields)
  const [emailHash, verdict] = [
    emailHashIn('space', `${id}@example.com`),
    { commentId: comment.id, decision, revision },
  ]
  return { comment, participant: { id, name, emailHash, revisions: changes.revisions ?? [], verdict } }
}

function factsOf(given, { authors = [author], others = [] } = {}) {
  const comments = [...given.map(({ comment }) => comment), ...others]
  return {
    space: { spaceId: 'space', latestRevision: 2 },
    participants: [...authors, ...given.map(({ participant }) => participant)],
    comments,
    verdicts: verdictsOn(comments, 2, 'hash', [{ id: 'revoked', revokedAt: 'then' }]),
  }
}

const passes = (facts, rule) => judge(facts, { ...oneApproval, ...rule }).passed

test.each([
  [{ revision: 1 }, 'it is of revision 1'],
  [{ hash: 'other' }, 'another text or another Plan'],
  [{ spaceId: 'other' }, 'another text or another Plan'],
  [{ linkId: 'revoked' }, 'a link that is revoked'],
  [{ says: 'request_changes' }, 'cannot be read as an approval'],
  [{ revisions: [1] }, 'they shared or pushed this Plan'],
])('an approval with %o does not count', async (changes, reason) => {
  expect(passes(factsOf([await verdictOf('Ada')]))).toBe(true)
  const { passed, reasons } = judge(factsOf([await verdictOf('Ada', changes)]), oneApproval)
  expect([passed, reasons.join()]).toEqual([false, expect.stringContaining(reason)])
})

test('a required person is named by email, id or name, and a name cannot pose as the other two', async () => {
  const facts = factsOf([await verdictOf('Ada', { id: adasId })])
  for (const text of [' ADA ', adasId.toUpperCase(), `${adasId}@Example.com`]) {
    expect(passes(facts, { required: [text] })).toBe(true)
  }
  expect(passes(facts, { required: ['Ada', 'Ben'] })).toBe(false)
  for (const name of [adasId, 'ada@example.com']) {
    expect(passes(factsOf([await verdictOf(name, { id: 'mallory' })]), { required: [name] })).toBe(false)
  }
})

test('if a revision has no author, only required people count', async () => {
  const facts = factsOf([await verdictOf('Ada'), await verdictOf('Ben')], { authors: [{ ...author, revisions: [2] }] })
  expect(passes(facts)).toBe(false)
  expect(passes(facts, { required: ['Ada'] })).toBe(true)
  expect(passes(facts, { required: ['Ada', 'ada'], approvals: 2 })).toBe(false)
  expect(passes(facts, { required: ['Ada', 'Ben'], approvals: 2 })).toBe(true)
})

test('an earlier request for changes bars approval, and only one on the latest revision ends a wait', async () => {
  const outcome = async (revision) =>
    outcomeUnder(
      oneApproval,
      factsOf([await verdictOf('Ada'), await verdictOf('Ben', { decision: 'request_changes', revision })]),
    )
  expect([await outcome(1), await outcome(2)]).toEqual([undefined, 'changes_requested'])
})

test('a typed request for changes bars nothing, and an open thread only if the rule says so', async () => {
  const typed = await received(written(aboutVerdict('request_changes', 2, 'hash')))
  const withThread = async (resolved) =>
    factsOf([await verdictOf('Ada')], { others: [typed, await received(written(aboutPlan(1)), { resolved })] })
  expect(passes(await withThread(false))).toBe(true)
  expect(passes(await withThread(false), { resolved: true })).toBe(false)
  expect(passes(await withThread(true), { resolved: true })).toBe(true)
})
