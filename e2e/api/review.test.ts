import { randomUUID } from 'node:crypto'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { serve } from '../support/processes.ts'
import { noise, outcomeOf, secret, share, tally, times } from './support/requests.ts'
import { sqlOn, startPost } from './support/wires.ts'

const server = await serve({ PLANHOUSE_WRITES_PER_MINUTE: '100000' })
const replica = await serve({ DATABASE_URL: server.env.DATABASE_URL })

describe('comments', () => {
  test('only its author edits a comment', async () => {
    const { reviewer, maintainer } = await share(server)
    const authorSecret = secret()
    const [own, unsigned] = [await reviewer.comment({ authorSecret }), await reviewer.comment()]
    const edit = (who, { id }, proof) => who.post(`/comments/${id}/edit`, { ciphertext: 'better', authorSecret: proof })
    const refused = [
      edit(reviewer, own, secret()),
      edit(maintainer, own, secret()),
      edit(reviewer, own, own.authorId),
      edit(reviewer, unsigned, authorSecret),
    ]
    expect(tally(await Promise.all(refused))).toEqual({ '403 forbidden': 4 })
    const { comment } = (await edit(reviewer, own, authorSecret)).body
    expect(comment).toEqual({ ...own, ciphertext: 'better', updatedAt: comment.editedAt, editedAt: expect.any(String) })
    expect(await reviewer.comments()).toEqual([comment, unsigned])
  })

  test('its author or a maintainer deletes a comment, and wld then sees no trace of it', async () => {
    const { reviewer, maintainer } = await share(server)
    const authorSecret = secret()
    const [own, other] = [await reviewer.comment({ authorSecret }), await reviewer.comment()]
    const remove = (who, { id }, proof) => outcomeOf(who.post(`/comments/${id}/delete`, { authorSecret: proof }))
    expect(await remove(reviewer, own)).toBe('403 forbidden')
    expect(await remove(reviewer, other)).toBe('403 forbidden')
    expect(await remove(reviewer, other, authorSecret)).toBe('403 forbidden')
    expect(await remove(reviewer, own, authorSecret)).toBe('200')
    expect(await reviewer.comments()).toEqual([other])
    expect(await remove(maintainer, other)).toBe('200')
    expect(await remove(maintainer, other)).toBe('404 not_found')
    expect(await reviewer.comments()).toEqual([])
    const kept = await sqlOn(server.env.DATABASE_URL)`select from comments where ciphertext = ${own.ciphertext}`
    expect(kept).toHaveLength(0)
  })

  test('a closed Plan takes no edit, but a comment can still be deleted', async () => {
    const { reviewer, maintainer } = await share(server)
    const { id } = await reviewer.comment({ authorSecret: 'mine' })
    await maintainer.post('/lifecycle', { action: 'close' })
    expect(await outcomeOf(reviewer.post(`/comments/${id}/edit`, { ciphertext: 'x', authorSecret: 'mine' }))).toBe(
      '409 conflict',
    )
    expect(await outcomeOf(reviewer.post(`/comments/${id}/delete`, { authorSecret: 'mine' }))).toBe('200')
  })

  test('a comment without a revision lands on the one that is latest when it is stored', async () => {
    const { reviewer, maintainer } = await share(server)
    const finish = await startPost(server, reviewer, '/comments', { ciphertext: 'late' })
    await maintainer.push()
    expect(await finish()).toBe(201)
    expect(await reviewer.comments(2)).toMatchObject([{ ciphertext: 'late' }])
  })

  test('a post that is retried makes one comment, even at once and on two replicas', async () => {
    const { reviewer } = await share(server)
    const requestId = randomUUID()
    const replies = await times(10, (index) => reviewer.via(index % 2 ? server : replica).comment({ requestId }))
    expect(new Set(replies.map(({ id }) => id)).size).toBe(1)
    expect(await reviewer.comments()).toEqual([replies[0]])
  })

  test('a retry finds its comment after a push and a close, and does not undo a deletion', async () => {
    const { reviewer, maintainer } = await share(server)
    const requestId = randomUUID()
    const comment = await reviewer.comment({ requestId })
    await maintainer.push()
    await maintainer.post('/lifecycle', { action: 'close' })
    expect(await reviewer.comment({ requestId })).toEqual(comment)
    await maintainer.post('/reopen')
    await maintainer.post(`/comments/${comment.id}/delete`)
    expect(await outcomeOf(reviewer.post('/comments', { ciphertext: 'x', requestId }))).toBe('409 conflict')
  })

  test('a request id means nothing in another space', async () => {
    const requestId = randomUUID()
    const plans = await times(2, () => share(server))
    const comments = await Promise.all(plans.map(({ reviewer }) => reviewer.comment({ requestId })))
    expect(comments.map(({ spaceId }) => spaceId)).toEqual(plans.map(({ space }) => space.spaceId))
  })

  test('a comment that is refused does not fail those that arrive with it', async () => {
    const [open, closed] = await times(2, () => share(server))
    await closed.maintainer.post('/lifecycle', { action: 'close' })
    const replies = await times(20, (index) =>
      (index % 2 ? open : closed).reviewer.post('/comments', { ciphertext: 'x' }),
    )
    expect(tally(replies)).toEqual({ 201: 10, '409 conflict': 10 })
  })
})

describe('replies', () => {
  const texts = async (who, revision) => (await who.comments(revision)).map(({ ciphertext }) => ciphertext)

  test('a reply brings its thread to its own revision, with the words that the thread has now', async () => {
    const { reviewer, maintainer } = await share(server)
    const { id } = await reviewer.comment({ ciphertext: 'redis', authorSecret: 'mine' })
    await reviewer.comment({ ciphertext: 'other' })
    await reviewer.comment({ ciphertext: 'why', replyTo: id })
    await maintainer.push()
    const reply = await reviewer.comment({ ciphertext: 'still', replyTo: id })
    expect(await texts(reviewer, 2)).toEqual(['redis', 'why', 'still'])
    await reviewer.post(`/comments/${id}/edit`, { ciphertext: 'postgres', authorSecret: 'mine' })
    expect(await texts(reviewer, 2)).toEqual(['postgres', 'why', 'still'])
    expect(await texts(reviewer, 1)).toEqual(['postgres', 'other', 'why'])
    await maintainer.post(`/comments/${id}/delete`)
    expect(await texts(reviewer, 2)).toEqual(['why', 'still'])
    await maintainer.post(`/comments/${reply.id}/delete`)
    expect(await texts(reviewer, 2)).toEqual([])
  })

  test('a reminder goes with the last words of its thread, unless it was given words of its own', async () => {
    const { reviewer, maintainer } = await share(server)
    const { id } = await reviewer.comment()
    const remind = () => reviewer.comment({ replyTo: id, isReminder: true, authorSecret: 'mine' })
    const [withdrawn, reworded, bare] = [await remind(), await remind(), await remind()]
    await reviewer.post(`/comments/${reworded.id}/edit`, { ciphertext: 'mine', authorSecret: 'mine' })
    for (const comment of [withdrawn, { id }]) await maintainer.post(`/comments/${comment.id}/delete`)
    expect(await texts(reviewer, 1)).toEqual(['mine', bare.ciphertext])
    const since = await reviewer.version()
    await maintainer.post(`/comments/${reworded.id}/delete`)
    expect((await reviewer.get(`/changes?since=${since}`)).body.deletedCommentIds).toEqual([reworded.id, bare.id])
  })

  test("a reply cannot bring in another Plan's comment", async () => {
    const [plan, other] = await times(2, () => share(server))
    const { id } = await other.reviewer.comment()
    await plan.maintainer.push()
    const reply = await plan.reviewer.comment({ replyTo: id })
    expect(await plan.reviewer.comments(2)).toEqual([reply])
    expect(await outcomeOf(plan.reviewer.post('/comments', { ciphertext: 'x', replyTo: 'no' }))).toBe('400 bad_request')
  })
})

test('each decision that a restore must replay is recorded once, and a refused one is not', async () => {
  const { space, reviewer, maintainer } = await share(server)
  const [{ id }, { link }] = [await reviewer.comment({ authorSecret: 'mine' }), await maintainer.invite()]
  await reviewer.post(`/comments/${id}/edit`, { ciphertext: 'x', authorSecret: 'not mine' })
  await reviewer.post(`/comments/${id}/edit`, { ciphertext: 'x', authorSecret: 'mine' })
  for (const [path, action] of [
    [`/comments/${id}/delete`],
    [`/links/${link.id}/revoke`],
    ['/lifecycle', 'close'],
    ['/reopen'],
    ['/lifecycle', 'delete'],
  ]) {
    await times(2, () => maintainer.post(path, { action }))
  }
  const recorded = await sqlOn(server.env.DATABASE_URL)`
    select kind from decisions where subject = any(${[space.spaceId, id, link.id]}::text[]) order by position`
  expect(recorded.map(({ kind }) => kind)).toEqual([
    'comment_edited',
    'comment_deleted',
    'link_revoked',
    'space_closed',
    'space_reopened',
    'space_deleted',
  ])
})

describe('links', () => {
  test('a comment names the link that it came through', async () => {
    const { reviewer, maintainer } = await share(server)
    const ada = await maintainer.invite()
    expect((await ada.comment()).linkId).toBe(ada.link.id)
    const { body } = await ada.get('/changes')
    expect(body.linkId).toBe(ada.link.id)
    expect(body.links).toMatchObject([{ scope: 'reviewer' }, { scope: 'maintainer' }, ada.link])
    expect(JSON.stringify(body.links)).not.toContain('sha256:')
    expect((await reviewer.get('/changes')).body.linkId).toBe(body.links[0].id)
  })

  test('revoking one link stops it on every replica at once, and leaves the others working', async () => {
    const { reviewer, maintainer } = await share(server)
    const [ada, ben] = [await maintainer.invite(), await maintainer.invite()]
    const use = (who) =>
      Promise.all([who.get(), who.get('/revisions/1'), who.get('/changes'), who.post('/comments', { ciphertext: 'x' })])
    await use(ada.via(replica))
    const { link } = (await maintainer.post(`/links/${ada.link.id}/revoke`)).body
    expect(tally(await use(ada.via(replica)))).toEqual({ '403 forbidden': 4 })
    for (const other of [ben, reviewer]) expect(tally(await use(other.via(replica)))).toEqual({ 200: 3, 201: 1 })
    expect((await maintainer.post(`/links/${ada.link.id}/revoke`)).body).toEqual({ link })
  })

  test('a revoked link gets 403 whatever else is wrong with its request', async () => {
    const { maintainer } = await share(server)
    const ada = await maintainer.invite()
    await ada.comment()
    await maintainer.post(`/links/${ada.link.id}/revoke`)
    expect(await outcomeOf(ada.post('/comments', '{'))).toBe('403 forbidden')
  })

  test('a link that has just commented on one replica cannot once it is revoked on another', async () => {
    const { maintainer } = await share(server)
    const ada = await maintainer.invite()
    const requestId = randomUUID()
    await ada.via(replica).comment({ requestId })
    await maintainer.post(`/links/${ada.link.id}/revoke`)
    expect(await outcomeOf(ada.via(replica).post('/comments', { ciphertext: 'x', requestId }))).toBe('403 forbidden')
  })

  test('a write that began before its link was revoked is refused', async () => {
    const { maintainer } = await share(server)
    const ada = await maintainer.invite()
    const finish = await startPost(server, ada, '/comments', { ciphertext: 'late' })
    await maintainer.post(`/links/${ada.link.id}/revoke`)
    expect(await finish()).toBe(403)
    expect(await maintainer.comments()).toEqual([])
  })

  test('a Plan keeps a maintainer, even when two revoke each other at once', async () => {
    const { maintainer } = await share(server)
    const { linkId } = (await maintainer.get('/changes')).body
    expect(await outcomeOf(maintainer.post(`/links/${linkId}/revoke`))).toBe('409 conflict')
    const deputy = await maintainer.invite('maintainer')
    const replies = await Promise.all([
      maintainer.post(`/links/${deputy.link.id}/revoke`),
      deputy.via(replica).post(`/links/${linkId}/revoke`),
    ])
    expect(tally(replies)).toEqual({ 200: 1, '403 forbidden': 1 })
  })

  test('adding a link can be retried, but cannot raise or revive one', async () => {
    const { maintainer } = await share(server)
    const { link, sent } = await maintainer.invite()
    expect((await maintainer.post('/links', sent)).body).toEqual({ link })
    expect(await outcomeOf(maintainer.post('/links', { ...sent, scope: 'maintainer' }))).toBe('409 conflict')
    await maintainer.post(`/links/${link.id}/revoke`)
    expect(await outcomeOf(maintainer.post('/links', sent))).toBe('409 conflict')
  })

  test("a maintainer cannot revoke another Plan's link", async () => {
    const [plan, other] = await times(2, () => share(server))
    const ada = await other.maintainer.invite()
    expect(await outcomeOf(plan.maintainer.post(`/links/${ada.link.id}/revoke`))).toBe('404 not_found')
    expect(await outcomeOf(ada.get())).toBe('200')
  })
})

test('a reopened Plan takes comments again', async () => {
  const { reviewer, maintainer } = await share(server)
  await maintainer.post('/lifecycle', { action: 'close' })
  const { body } = await maintainer.post('/reopen')
  expect(body.status).toBe('open')
  expect(body).not.toHaveProperty('closedAt')
  expect(await outcomeOf(reviewer.post('/comments', { ciphertext: 'x' }))).toBe('201')
})

describe('changes', () => {
  test('hold only the comments that changed after a version', async () => {
    const { reviewer, maintainer } = await share(server)
    const [, resolved, deleted] = [await reviewer.comment(), await reviewer.comment(), await reviewer.comment()]
    const since = await reviewer.version()
    const { comment } = (await reviewer.post(`/comments/${resolved.id}/state`, { action: 'resolve' })).body
    await maintainer.post(`/comments/${deleted.id}/delete`)
    const { body } = await reviewer.get(`/changes?since=${since}`)
    expect(body).toMatchObject({ version: since + 2, comments: [comment], deletedCommentIds: [deleted.id] })
    expect((await reviewer.get(`/changes?since=${body.version}`)).body).toMatchObject({
      comments: [],
      deletedCommentIds: [],
    })
    expect(await outcomeOf(reviewer.get('/changes?since=yesterday'))).toBe('400 bad_request')
  })

  test('leave a reader who asks during any writes with what the server holds', async () => {
    const step = fc.record({ action: fc.constantFrom('add', 'add', 'edit', 'state', 'delete', 'push'), pick: fc.nat() })
    const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 15 }), async (steps) => {
      const { reviewer, maintainer } = await share(server)
      const [ids, seen] = [[], new Map()]
      let version = 0
      const catchUp = async () => {
        const { body } = await reviewer.via(replica).get(`/changes?since=${version}`)
        for (const comment of body.comments) seen.set(comment.id, comment)
        for (const id of body.deletedCommentIds) seen.delete(id)
        for (const { revision } of body.comments) expect(revision).toBeLessThanOrEqual(body.space.latestRevision)
        version = body.version
        return body.space
      }
      const write = async ({ action, pick }) => {
        const body = { ciphertext: noise(20), authorSecret: 'mine', action: pick % 2 ? 'resolve' : 'reopen' }
        if (action === 'push') await maintainer.push()
        else if (action === 'add' || ids.length === 0) ids.push((await reviewer.comment(body)).id)
        else await reviewer.post(`/comments/${ids[pick % ids.length]}/${action}`, body)
      }
      for (const next of steps) await Promise.all([write(next), catchUp()])
      const held = await Promise.all((await catchUp()).revisions.map(({ revision }) => reviewer.comments(revision)))
      expect(seen).toEqual(new Map(held.flat().map((comment) => [comment.id, comment])))
    })
    await fc.assert(property, { numRuns: 10 })
  })
})
