import { join, relative } from 'node:path'
import { expect, test } from 'vitest'
import { capture, capturedPlans, capturedSpace } from '../support/captured-plan.ts'
import { serve } from '../support/processes.ts'
import { commentFaults, pullAsWld, readLink, seal } from '../support/wld-rules.ts'
import { author, planText, relay, reviewer, sharedPlan, standIn } from './people.ts'

const server = await serve()

/** RunWield's own server, answering as it last did up to an exchange of the capture. */
async function recordedServer(until) {
  const { url } = await standIn(({ method, url }, response) => {
    const recorded = capture.exchanges.findLast(
      ({ n, request }) => n <= until && request.method === method && request.path === url,
    )
    const { status, body } = recorded?.response ?? {
      status: 404,
      body: { error: 'not_found', message: 'No', status: 404 },
    }
    response.writeHead(status).end(JSON.stringify(body))
  })
  return capturedSpace.maintainerUrl.replace(capture.server.url, url)
}

test('wld can pull what share and push made, with the front matter as metadata and every comment readable', async () => {
  const { ada, maintainerUrl, reviewerUrl } = await sharedPlan(server)
  expect((await pullAsWld(maintainerUrl)).plan).toMatchObject({
    title: capturedPlans[0].plaintext.title,
    metadata: { status: 'draft', affectedPaths: ['src/alerts/send.ts', 'src/alerts/queue.ts'] },
    body: planText.slice(planText.indexOf('# Move')),
  })
  const mei = await reviewer(reviewerUrl, 'Mei')
  const old = await mei.commentOn('retry', 'How often?')
  ada.write('plan.md', 'No heading, no front matter.')
  await ada.json('push', 'plan.md')
  await mei.reply(old, 'Well?')
  await mei.decide('approve')
  const { plan, comments } = await pullAsWld(maintainerUrl)
  expect(plan).toMatchObject({ title: 'plan', metadata: {} })
  expect(comments.map(({ payload }) => commentFaults(payload))).toEqual([[], [], []])
})

test("share asks as current wld does, so RunWield's own server can take it", async () => {
  const proxy = await relay(server)
  await sharedPlan(proxy)
  const [{ url, headers, body }] = proxy.requests
  const shape = (json) => JSON.parse(json, (_, value) => (typeof value === 'string' ? '' : value))
  expect(url).toBe('/api/spaces/replay')
  expect(headers['idempotency-key']).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/)
  expect(shape(body)).toEqual(shape(capture.exchanges.find(({ step }) => step === 'share').request.body))
})

test("pull reads wld's link on RunWield's own server, and finds its page's comments in the written file", async () => {
  const ben = author()
  const { comments } = await ben.json('pull', await recordedServer(48), '--out', 'tide.md')
  const lines = ben.read('tide.md').split('\n')
  const placed = comments.filter(({ author, quote }) => author === 'Mei 林' && quote)
  expect(placed).toHaveLength(6)
  for (const { line, endLine, quote } of placed) {
    expect(lines[line - 1].replaceAll('**', '')).toContain(quote.split('\n')[0])
    expect(lines[endLine - 1].replaceAll('**', '')).toContain(quote.split('\n').at(-1))
  }
  expect(comments.filter(({ unreadable }) => unreadable)).toHaveLength(4)
})

test("pull carries those comments over wld's push", async () => {
  const { revision, comments } = await author().json('pull', await recordedServer(60))
  expect(revision).toBe(2)
  expect(comments).toContainEqual(
    expect.objectContaining({ body: 'Five would be safer.', currentText: 'every five seconds' }),
  )
})

test("what only Planhouse can do is named as such on RunWield's own server", async () => {
  const link = await recordedServer(48)
  for (const command of ['links', 'reopen']) expect(await author().refusal(command, link)).toContain('not a Planhouse')
})

test('a Plan is not left on a server that ignores --expires', async () => {
  const proxy = await relay(server, (body) => body.replace('fixedExpiresAt', 'ignored'))
  expect(await author().refusal('share', 'plan.md', '--server', proxy.url, '--expires', '1d')).toContain('ignores')
  expect(proxy.replies.at(-1)).toEqual({ deleted: true, spaceId: proxy.replies[0].spaceId })
})

test("a revision that wld pushes to our Plan comes back without wld's binding, and can be pushed on", async () => {
  const { ada, maintainerUrl } = await sharedPlan(server)
  const { client } = await reviewer(maintainerUrl)
  const payload = { ...capturedPlans[1].plaintext, planId: (await client.space()).planId }
  await client.addRevision({ payloadCiphertext: seal(readLink(maintainerUrl).key, payload) })
  await ada.json('pull', 'plan.md', '--out', 'plan.md')
  expect(ada.read('plan.md')).toContain('## Rollback')
  ada.write('plan.md', `${ada.read('plan.md')}\nMore.\n`)
  expect(await ada.json('push', 'plan.md')).toEqual({ revision: 3, changed: true })
})

test('a Plan that wld has bound is left to wld', async () => {
  const ada = author(capture.files.planAfterShare)
  expect(await ada.refusal('push', 'plan.md')).toContain('wld plans push')
  expect(await ada.refusal('share', 'plan.md', '--server', server.url)).toContain('wld plans push')
  expect(await ada.refusal('pull', 'plan.md')).toContain('give its link')
  ada.write('plan.md', capture.files.planAfterUnshare)
  expect(await ada.json('share', 'plan.md', '--server', server.url)).toHaveProperty('reviewerUrl')
})

test('a Plan that the newest wld has bound outside the file is left to wld, and so is its copy', async () => {
  const planId = capturedPlans[0].plaintext.planId
  const ada = author(`---\nplanId: ${planId}\n---\n# Tide\n`)
  const folder = relative(ada.cwd, join(ada.home, '.wld/projects/5e0e3c0a-62f4-4b1e-8a53-0c6f4f6f9b11/plans/tide'))
  const controller = { collaborationState: 'remote_canonical', collaborationSpaceId: capturedSpace.spaceId }
  ada.write(`${folder}/context.md`, '# Tide\n')
  ada.write(`${folder}/plan.wld.json`, JSON.stringify({ version: 1, planId, controller }))
  expect(await ada.refusal('share', `${folder}/context.md`, '--server', server.url)).toContain('wld plans push')
  expect(await ada.refusal('push', 'plan.md')).toContain('wld plans push')
})
