import { chmodSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { randomId } from '../../protocol/encryption.ts'
import { capture } from '../support/captured-plan.ts'
import { serve } from '../support/processes.ts'
import { commentFaults, pullAsWld, readLink, seal } from '../support/wld-rules.ts'
import { author, relay, reviewer, sharedPlan } from './people.ts'

const server = await serve()
const text = `---
status: draft
---

# Queue

We retry **five times** and then call [support](https://example.com/help).

Sort by \`due\`.

Sort by \`due\`.
`

test('an author asks, answers, resolves and notes from the command line, and an agent is marked as one', async () => {
  const { ada, reviewerUrl, maintainerUrl } = await sharedPlan(server, text)
  const mei = await reviewer(reviewerUrl, 'Mei')
  const [question, other] = [await mei.commentOn('five times', 'Why five?'), await mei.say('And the cost?')]
  await ada.json('comment', 'plan.md', 'Is sort_key=due right?', '--line', '11', '--name', 'Ada')
  const agent = author('', { CLAUDE_CODE_SESSION_ID: randomId() })
  const answer = ['reply', maintainerUrl, question.id.slice(0, 6), 'Measured.', '--resolve', '--name', 'Ada']
  expect(await agent.json(...answer)).toEqual(await agent.json(...answer))
  expect(await ada.refusal('resolve', 'plan.md', other.id, 'nonesuch')).toContain('No comment has the id')
  expect(await ada.refusal('comment', 'plan.md', 'Hm', '--line', '2')).toContain('front matter')
  expect(await ada.refusal('comment', 'plan.md', ' ')).toContain('empty')

  expect((await ada.json('pull', 'plan.md')).comments).toMatchObject([
    { body: 'And the cost?', resolved: false },
    { line: 7, resolved: true, replies: [{ author: 'Ada', body: 'Measured.', byAgent: true }] },
    { line: 11, author: 'Ada', body: 'Is sort_key=due right?', sourceLines: 'Sort by `due`.' },
  ])
  expect((await ada.run('pull', 'plan.md')).stdout).toContain("**Ada**'s agent (via First maintainer link) replied")
  const { comments } = await pullAsWld(maintainerUrl)
  expect(comments.flatMap(({ payload }) => commentFaults(payload))).toEqual([])
  expect(comments.at(-1)).toMatchObject({ resolved: true, payload: { body: expect.stringContaining('by an agent') } })

  ada.write('plan.md', `${text}\nMore.\n`)
  await ada.json('push', 'plan.md', '-m', 'Added more.')
  await ada.json('push', 'plan.md', '-m', 'Added more.')
  await ada.json('resolve', 'plan.md', other.id)
  expect(await ada.json('pull', 'plan.md')).toMatchObject({
    verdict: null,
    notes: [{ body: 'Added more.' }],
    comments: [{ line: 11 }],
  })
})

test('a wait for a comment ends at one that is unread, and at no request or reply that is known', async () => {
  const { ada, reviewerUrl } = await sharedPlan(server, text)
  const mei = await reviewer(reviewerUrl, 'Mei')
  const wait = ['pull', 'plan.md', '--wait', '--until', 'comment', '--json']
  const request = await mei.decide('request_changes', 'Why?')
  expect((await ada.run(...wait)).code).toBe(2)
  await ada.json('reply', 'plan.md', request.id, 'Because.')
  ada.write('plan.md', `${text}Edited meanwhile.`)
  const waiting = ada.start(...wait)
  await expect.poll(() => waiting.output.stderr).toContain('Waiting for a comment')
  await mei.reply(request, 'I see.')
  const { code, stdout } = await waiting.done
  expect({ code, outcome: JSON.parse(stdout).outcome }).toEqual({ code: 6, outcome: 'commented' })
  await mei.decide('approve')
  expect((await ada.run(...wait)).code).toBe(3)
})

test('apply changes only the suggested characters, and the push that carries them resolves their threads', async () => {
  const saved = (markdown) => `\ufeff${markdown.replaceAll('\n', '\r\n')}`
  const { ada, reviewerUrl } = await sharedPlan(server, saved(text))
  chmodSync(join(ada.cwd, 'plan.md'), 0o640)
  const mei = await reviewer(reviewerUrl, 'Mei')
  const source = '**five times** and then call [support](https://example.com/help)'
  const replacement = source.replace('and then', 'for a day,\nthen')
  const retry = await mei.commentOn('five times and then call support', '', { suggestion: { source, replacement } })
  const sort = await mei.commentOn('Sort', '', { nth: 1, suggestion: { replacement: 'Sort rows' } })
  const rival = await mei.commentOn('then', '', { suggestion: { replacement: 'next' } })
  const title = await mei.commentOn('Queue', '', { suggestion: { replacement: 'Outbox' } })
  const pulled = (await ada.json('pull', 'plan.md')).comments.find(({ id }) => id === retry.id)
  expect(pulled).toMatchObject({ line: 7, source, suggestion: replacement, sourceLines: `We retry ${source}.` })

  const edited = text.replace('# Queue', '# Jobs\n\nA new first paragraph.')
  ada.write('plan.md', saved(edited))
  expect(await ada.refusal('apply', 'plan.md', sort.id, title.id)).toContain('has changed')
  expect(await ada.refusal('apply', 'plan.md', retry.id, rival.id)).toContain('the same words')
  expect(ada.read('plan.md')).toBe(saved(edited))
  await ada.json('apply', 'plan.md', sort.id)
  const { applied } = await ada.json('apply', 'plan.md', retry.id, sort.id)
  expect(applied.map(({ changed }) => changed)).toEqual([true, false])
  expect(ada.read('plan.md')).toBe(
    saved(edited.replace(source, replacement).replace(/Sort( by `due`.\n)$/, 'Sort rows$1')),
  )
  expect(statSync(join(ada.cwd, 'plan.md')).mode & 0o777).toBe(0o640)
  expect((await ada.json('pull', 'plan.md')).comments.filter(({ resolved }) => resolved)).toEqual([])

  expect(await ada.json('push', 'plan.md')).toEqual({ revision: 2, changed: true, resolved: [retry.id, sort.id] })
  await mei.client.setCommentState(sort.id, 'reopen')
  ada.write('plan.md', `${ada.read('plan.md')}More.`)
  expect(await ada.json('push', 'plan.md')).toEqual({ revision: 3, changed: true })
})

test('in a folder, comments name their file and line, and apply changes that file alone', async () => {
  const ada = author()
  const api = '---\r\nowner: ada\r\n---\r\n# API\r\n\r\nRetry **twice**.\r\n'
  ada.write('spec/README.md', '# Spec\n\nRetry **twice**.\n')
  ada.write('spec/parts/api.md', api)
  const { reviewerUrl } = await ada.json('share', 'spec', '--server', server.url)
  const suggestion = { source: 'Retry **twice**', replacement: 'Retry **once**' }
  const { id } = await (await reviewer(reviewerUrl, 'Mei')).commentOn('Retry twice', '', { nth: 1, suggestion })
  expect(await ada.refusal('comment', 'spec', 'Which?', '--line', '1')).toContain('--file')
  await ada.json('comment', 'spec', 'Title?', '--line', '1', '--file', 'README.md')
  await ada.json('comment', 'spec', 'Name?', '--line', '4', '--file', 'spec/parts/api.md')
  expect((await ada.json('pull', 'spec')).comments).toMatchObject([
    { file: 'README.md', line: 1, quote: 'Spec' },
    { file: 'parts/api.md', line: 4, quote: 'API' },
    { file: 'parts/api.md', line: 6, source: suggestion.source },
  ])
  ada.write('spec/parts/api.md', `${api}\r\nMore.\r\n`)
  await ada.json('apply', 'spec', id)
  expect(ada.read('spec/parts/api.md')).toBe(`${api.replace('twice', 'once')}\r\nMore.\r\n`)
  expect(ada.read('spec/README.md')).toContain('twice')
  expect(await ada.json('push', 'spec')).toMatchObject({ resolved: [id] })
  expect((await ada.run('archive', 'spec', '-')).stdout).toContain('#### parts/api.md, line 6 · resolved')
})

test('files that were shared together are named by all of them, or by the one that a line is in', async () => {
  const ada = author('# One\n')
  ada.write('two.md', '# Two\n')
  await ada.json('share', 'plan.md', 'two.md', '--server', server.url)
  const { id } = await ada.json('comment', 'two.md', 'Which?', '--line', '1')
  expect(await ada.refusal('reply', 'plan.md', 'two.md', id, 'Not', 'quoted')).toContain('too many arguments')
  await ada.json('reply', 'plan.md', 'two.md', id, 'This.', '--resolve')
  expect((await ada.json('pull', 'plan.md')).comments).toMatchObject([
    { file: 'two.md', quote: 'Two', resolved: true, replies: [{ body: 'This.' }] },
  ])
})

test('list asks a server once, shows no key, and counts what is unread', async () => {
  const proxy = await relay(server)
  const { ada, reviewerUrl } = await sharedPlan(proxy, text)
  ada.write('gone.md', '# Gone')
  const gone = await ada.json('share', 'gone.md', '--server', proxy.url)
  const mei = await reviewer(reviewerUrl, 'Mei')
  const first = await mei.say('One')
  await mei.say('Two')
  await mei.decide('request_changes')
  proxy.requests.length = 0
  const row = { path: join(ada.cwd, 'plan.md'), title: 'Queue', revision: 1, outcome: 'changes_requested' }
  expect((await ada.json('list'))[0]).toEqual({ ...row, openThreads: 2, unread: 2 })
  expect(proxy.requests.map(({ url }) => url)).toEqual(['/api/overview'])
  expect((await ada.run('list')).stdout).toMatch(/plan\.md +Queue +1 +changes requested +2 +2\n/)
  expect(readFileSync(join(ada.env.PLANHOUSE_HOME, 'list-cache.json'), 'utf8')).not.toContain('Queue')

  await ada.json('pull', 'plan.md')
  await mei.reply(first, 'Well?')
  await mei.decide('approve')
  await (await reviewer(gone.maintainerUrl)).client.delete()
  expect(await ada.json('list', '--links')).toMatchObject([
    { ...row, outcome: 'approved', unread: 1, reviewerUrl },
    { title: 'Gone', outcome: 'deleted' },
  ])
})

test('an overview tells nothing of a space to the capability of another', async () => {
  const [one, other] = [await sharedPlan(server), await sharedPlan(server)].map((it) => readLink(it.reviewerUrl))
  const spaces = [one, { ...other, cap: one.cap }, { ...one, spaceId: randomId() }].map(({ spaceId, cap }) => ({
    spaceId,
    capability: cap,
  }))
  const reply = await fetch(`${server.url}/api/overview`, { method: 'POST', body: JSON.stringify({ spaces }) })
  expect((await reply.json()).spaces).toEqual([
    expect.objectContaining({ state: 'changed' }),
    { state: 'refused' },
    { state: 'gone' },
  ])
})

test('an archive holds every revision, thread and verdict and no key, and replaces no other file', async () => {
  const { ada, reviewerUrl, maintainerUrl } = await sharedPlan(server, text)
  const mei = await reviewer(reviewerUrl, 'Mei')
  const question = await mei.commentOn('five times', `# Not a heading\nSee ${maintainerUrl}`)
  await mei.decide('request_changes')
  await ada.json('reply', 'plan.md', question.id, 'Will do.', '--resolve')
  ada.write('plan.md', text.replace('five', 'ten'))
  await ada.json('push', 'plan.md', '-m', 'Ten now.')
  await mei.decide('request_changes', 'Not yet.')
  await mei.decide('approve')
  expect(await ada.refusal('archive', 'plan.md', 'plan.md')).toContain('no archive of this review')
  await ada.json('archive', 'plan.md', 'reviews/queue.md')
  await ada.json('archive', reviewerUrl, 'reviews/queue.md')
  const archive = ada.read('reviews/queue.md')
  const parts = ['the latest: approved', '## Revision 1', 'requested changes', 'Line 7 · resolved', '> # Not a heading']
  parts.push('> Will do.', text.trim(), '## Revision 2', '> Ten now.', 'superseded', '> Not yet.', '**ten times**')
  parts.reduce((from, part) => {
    expect(archive.slice(from)).toContain(part)
    return archive.indexOf(part, from)
  }, 0)
  for (const secret of [readLink(reviewerUrl).key, readLink(reviewerUrl).cap, readLink(maintainerUrl).cap]) {
    expect(archive).not.toContain(secret)
  }
})

test.each([
  ['v0.9', 'docs/plans/tide.md', '.wld'],
  ['v0.14', 'docs/plans/tide.md', '.wld/internal'],
  ['the newest', 'P/plans/tide/context.md', 'P/internal/0a1b'],
])("the commands work on a Plan that %s wld shared, and leave wld's records alone", async (version, place, store) => {
  const body = '# Tide\n\nWe poll every second.\n'
  const { maintainerUrl, reviewerUrl } = await sharedPlan(server, body)
  const [{ spaceId, key, cap }, { client }] = [readLink(maintainerUrl), await reviewer(maintainerUrl)]
  const { planId } = await client.space()
  const ada = author()
  const at = (path) => path.replace(/^P/, join('..', ada.home.split('/').at(-1), '.wld/projects', planId))
  const state = {
    collaborationState: 'remote_canonical',
    collaborationServerUrl: server.url,
    collaborationSpaceId: spaceId,
  }
  const frontMatter = {
    'v0.9': capture.files.planAfterShare
      .split('# Move')[0]
      .replace(capture.server.url, server.url)
      .replace(/(collaborationSpaceId: ).*/, `$1${spaceId}`),
    'v0.14': `---\nplanId: ${planId}\n---\n`,
    'the newest': '',
  }[version]
  const secrets = { planId, spaceId, contentKey: key, maintainerCapability: cap }
  const records = {
    [`${store}/collaboration-secrets.json`]: { schemaVersion: 1, records: { [`${planId}:${spaceId}`]: secrets } },
    [`.wld/internal/controller/plans/${planId}.json`]: { version: 1, planId, state },
    'P/plans/tide/plan.wld.json': {
      version: 1,
      planId: version === 'the newest' ? planId : 'other',
      controller: state,
    },
  }
  const file = at(place)
  ada.write(file, frontMatter + body)
  for (const [path, record] of Object.entries(records)) ada.write(at(path), JSON.stringify(record))

  const mei = await reviewer(reviewerUrl, 'Mei')
  const suggestion = await mei.commentOn('second', '', { suggestion: { replacement: 'minute' } })
  expect(await ada.json('list')).toMatchObject([{ title: 'Tide', openThreads: 1, unread: 1 }])
  const line = `${frontMatter}\n\n`.split('\n').length
  expect(await ada.json('pull', file)).toMatchObject({ fileDiffers: false, comments: [{ line }] })
  await ada.json('reply', file, suggestion.id, 'Yes.')
  await ada.json('apply', file, suggestion.id)
  const revised = body.replace('second', 'minute')
  expect(await ada.refusal('push', file, '-m', 'Slower.')).toContain('wld plans push')
  expect(await ada.refusal('pull', file, '--out', file, '--overwrite')).toContain('wld plans pull')
  await client.addRevision({
    payloadCiphertext: seal(key, { planId, title: 'Tide', metadata: {}, body: revised.trim() }),
  })
  expect(await ada.json('push', file, '-m', 'Slower.')).toMatchObject({ revision: 2, resolved: [suggestion.id] })
  await mei.decide('approve')
  expect(await ada.run('pull', file, '--wait')).toMatchObject({ code: 0, stderr: expect.stringContaining('archive') })
  expect(ada.read(file)).toBe(frontMatter + revised)
  for (const [path, record] of Object.entries(records)) expect(ada.read(at(path))).toBe(JSON.stringify(record))
})
