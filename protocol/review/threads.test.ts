import fc from 'fast-check'
import { expect, test } from 'vitest'
import { marked, quotingReply, received, written } from '../../e2e/support/reviews.ts'
import { aboutPlan, aboutSelection, aboutThread, aboutVerdict } from './compose.ts'
import { Placer } from './placer.ts'
import { belongsOn, buildThreads, hasOutdatedQuote } from './threads.ts'

const post = (subject, fields) => received(written(subject), fields)
const { document, span } = marked('Drain it from a worker «every ten seconds» until it is empty.')

test('replies join their thread, whichever revision they were posted on', async () => {
  const [first, other] = [await post(aboutPlan(1)), await post(aboutPlan(1))]
  const reply = await post(aboutThread(first), { revision: 2 })
  const toReply = await post({ ...aboutPlan(3), replyTo: reply.id }, { revision: 3 })
  expect(buildThreads([toReply, reply, other, first])).toEqual([
    { id: first.id, first, replies: [reply, toReply], revision: 1 },
    { id: other.id, first: other, replies: [], revision: 1 },
  ])
})

test('replies stay together when the comment that they answer is deleted', async () => {
  const deleted = await post(aboutPlan(1))
  const reply = await post(aboutThread(deleted))
  const later = await post(aboutThread(reply))
  expect(buildThreads([reply, later])).toMatchObject([{ id: deleted.id, first: reply, replies: [later] }])
})

test('a thread begins on the revision that its author was reading, which cannot lie in the future', async () => {
  const comments = [await post(aboutPlan(1), { revision: 2 }), await post(aboutPlan(9), { revision: 2 })]
  const threads = buildThreads(comments)
  expect(threads.map(({ revision }) => revision)).toEqual([1, 2])
  expect([1, 2, 3].map((revision) => belongsOn(threads[1], revision))).toEqual([false, true, true])
})

test('a verdict is carried forward only with a note', async () => {
  const verdict = (text) => received(written(aboutVerdict('approve', 1, 'hash'), { text }))
  const [bare, noted] = buildThreads([await verdict(''), await verdict('Mind the rollback.')])
  expect([1, 2].map((revision) => belongsOn(bare, revision))).toEqual([true, false])
  expect([1, 2].map((revision) => belongsOn(noted, revision))).toEqual([true, true])
})

test('a comment that the server lists under two revisions is one thread', async () => {
  const first = await post(aboutPlan(1))
  expect(buildThreads([first, { ...first }])).toHaveLength(1)
})

test('a thread stays on its words when its first comment is deleted, through replies to replies too', async () => {
  const old = marked('We retry, and we «retry» once more.')
  const now = marked('A preface.\n\nWe retry, and we «retry» once more.')
  const { position, seenRevision, ...fromWld } = aboutSelection(old.document, 1, old.span)
  for (const subject of [{ ...fromWld, position, seenRevision }, fromWld]) {
    const reply = await post(aboutThread(await post(subject)), { revision: 2 })
    for (const survivor of [reply, await post(aboutThread(reply), { revision: 2 })]) {
      const [thread] = buildThreads([survivor])
      expect(thread.revision).toBe(1)
      expect(new Placer(now.document).place(thread, old.document)).toMatchObject({ span: now.span })
    }
  }
})

test('a reply from version 0.1 gives only its own words, and is known once its quote is out of date', async () => {
  const first = await received(written(aboutPlan(1), { text: 'Use hunter2.' }))
  const reply = await received(quotingReply(first, 'No.'))
  const edited = await received(written(aboutPlan(1), { text: 'Use the vault.' }), first)
  const outdated = (...comments) => hasOutdatedQuote(reply, buildThreads(comments)[0])
  expect(reply.text).toBe('No.')
  expect([outdated(first, reply), outdated(edited, reply), outdated(reply)]).toEqual([false, true, true])
  expect(JSON.stringify(written(aboutThread(reply)))).not.toContain('hunter2')
})

test('whatever comments claim to answer, and in any order, each is in one thread and each thread has its own id', async () => {
  const claim = fc.oneof(fc.constantFrom(undefined, 'unreadable'), fc.nat(12))
  await fc.assert(
    fc.asyncProperty(fc.array(claim), async (claims) => {
      const comments = await Promise.all(
        claims.map((to, id) =>
          to === 'unreadable'
            ? received({}, { id: `${id}` })
            : post({ ...aboutPlan(1), replyTo: to?.toString() }, { id: `${id}` }),
        ),
      )
      const threads = buildThreads(comments)
      const ids = threads.flatMap(({ first, replies }) => [first, ...replies]).map(({ id }) => id)
      expect(ids.sort()).toEqual(comments.map(({ id }) => id).sort())
      expect(new Set(threads.map(({ id }) => id)).size).toBe(threads.length)
      expect(buildThreads(comments.toReversed())).toEqual(threads)
    }),
  )
})

test('a thread is general, placed, reworded or outdated', async () => {
  const [general, inline] = buildThreads([await post(aboutPlan(1)), await post(aboutSelection(document, 1, span))])
  const reworded = marked('Drain it from a worker «every five seconds» until it is empty.')
  expect(new Placer(document).place(general, document)).toEqual({ kind: 'general' })
  expect(new Placer(document).place(inline, document)).toEqual({ kind: 'placed', span, isReworded: false })
  expect(new Placer(reworded.document).place(inline, document)).toMatchObject({ span: reworded.span, isReworded: true })
  expect(new Placer(marked('Gone.').document).place(inline, document)).toEqual({ kind: 'outdated' })
  expect(new Placer(document).place(inline, undefined)).toEqual({ kind: 'outdated' })
})

test("a reply from version 0.1 to a deleted comment does not take another sentence's use of a short quote", async () => {
  const old = marked('We «retry» once.')
  const reply = await received(quotingReply(await post(aboutSelection(old.document, 1, old.span)), 'No.'), {
    revision: 2,
  })
  const now = marked('Users may retry by hand.').document
  expect(new Placer(now).place(buildThreads([reply])[0], now)).toEqual({ kind: 'outdated' })
})
