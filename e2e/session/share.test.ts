import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { withDatabase } from '../../db/open.ts'
import { relay, reviewer, standIn } from '../cli/people.ts'
import { serve } from '../support/processes.ts'
import { answering, onTerminal } from '../support/terminal.ts'
import { exampleText, noise, saying } from './planted.ts'
import { largeExample, openSession, sharer } from './support.ts'

const day = 86_400_000
const countSpaces = ({ env }) =>
  withDatabase(
    { url: env.DATABASE_URL, migrationsFolder: 'db/migrations' },
    async (sql) => (await sql`select from spaces`).length,
  )
const writes = ({ requests }) => requests.filter(({ method }) => method === 'POST')

/** Passes requests on, and lets `intercept` answer in the server's place by returning true. */
function gate(server, intercept) {
  return standIn(async (request, response) => {
    const { method, url, headers, body } = request
    const { host, connection, 'content-length': length, ...passed } = headers
    const pass = () => fetch(server.url + url, { method, headers: passed, body: body || undefined })
    if (await intercept(request, response, pass)) return
    const reply = await pass()
    response.writeHead(reply.status).end(await reply.text())
  })
}
const isPart = ({ body }, number) => body.includes(`"expectedRevision":${number}`)

test('a shared Session reads as its JSON export does, after a preview that names what was found', async () => {
  const [server, ada] = [await serve(), sharer()]
  const { stdout, stderr } = await ada.run(...ada.shareArgs(server))
  expect(stdout).toMatch(/^http:\S+\/s\/[\da-f-]{36}#key=[\w-]{43}&cap=[\w-]{43}&role=reviewer\n$/)
  expect(stderr).toMatch(/11 messages.*5 secrets.*1 image.*1 system prompt.*QUEUE_PASSWORD/s)
  await ada.json('session', 'export', 'out.json', 'view.json')
  const { header, items } = await openSession(stdout)
  expect({ header, items }).toEqual(JSON.parse(ada.read('view.json')))
  expect(ada.read('out.json')).toBe(exampleText)
})

test('nothing is sent without --yes or a "y" at the terminal', async () => {
  const [front, ada] = [await relay(await serve()), sharer()]
  const args = ['session', 'share', 'out.json', '--server', front.url]
  expect(await ada.refusal(...args)).toMatch(/QUEUE_PASSWORD.*--yes/s)
  expect(await answering('n', ada, args.join(' '))).toBe(1)
  expect(writes(front)).toEqual([])
  expect(await answering('y', ada, args.join(' '))).toBe(0)
  expect(writes(front)).toHaveLength(2)
})

test('at a terminal, a finding can be left in and a random-looking string removed', async () => {
  const [server, random] = [await serve(), noise('unnamed', 24)]
  const ada = sharer(saying(`password: 'hunter22', and a long way off:${' and so on'.repeat(12)} ${random}`))
  const terminal = onTerminal(ada, `session share out.json --server ${server.url}`)
  await terminal.after(
    /Removed.*1 +password +•+ \(8\) +0-0 User's message.*Left in.*2 +random-looking.*\[y\/N\]/s,
    '1 2\n',
  )
  await terminal.after(/Left in.*Left in.*1 +password.*\[y\/N\]/s, 'y\n')
  const { shown } = await terminal.done
  expect(shown).not.toContain('hunter22')
  const { items } = await openSession(/http\S+role=reviewer/.exec(shown)[0])
  expect(items[0].text).toMatch(/^password: 'hunter22'.* so on \[REDACTED\]$/)
})

test('it expires in 30 days, which neither a comment nor a restart moves, unless told otherwise', async () => {
  const server = await serve()
  const { url, expiresAt } = await sharer().share(server)
  expect((Date.parse(expiresAt) - Date.now()) / day).toBeCloseTo(30, 1)
  const { client, cipher } = await openSession(url)
  await client.addComment({ ciphertext: await cipher.encrypt('Hello') })
  await server.stop()
  await serve(server.env)
  await expect.poll(() => client.space()).toMatchObject({ expiresAt })
  expect((Date.parse((await sharer().share(server, '--expires', '2d')).expiresAt) - Date.now()) / day).toBeCloseTo(2, 1)
  expect((await sharer().share(server, '--expires', 'never')).expiresAt).toBeUndefined()
})

test("a project's settings never choose the server", async () => {
  const [server, other] = [await serve(), await standIn((_, response) => response.end())]
  const ada = sharer()
  ada.write('.wld/settings.json', JSON.stringify({ planServerUrl: other.url }))
  mkdirSync(join(ada.home, '.wld'))
  writeFileSync(join(ada.home, '.wld/settings.json'), JSON.stringify({ planServerUrl: server.url }))
  expect((await ada.json('session', 'share', 'out.json', '--yes')).url).toContain(server.url)
  expect(other.requests).toEqual([])
})

describe('the commands for Plans', () => {
  test('unshare removes it, by its file or by the link that was printed, but not for a reader', async () => {
    const [server, ada] = [await serve(), sharer()]
    for (const target of [() => 'out.json', (url) => url]) {
      const { url } = await ada.share(server)
      await sharer().refusal('unshare', url)
      await ada.json('unshare', target(url))
      await expect(openSession(url)).rejects.toMatchObject({ code: 'not_found' })
    }
  })

  test('a link for one person can be revoked, and a closed Session stays readable', async () => {
    const [server, ada] = [await serve(), sharer()]
    const { url } = await ada.share(server)
    const ben = await ada.json('links', 'out.json', '--add', 'Ben')
    expect(ben.url).toContain('/s/')
    await openSession(ben.url)
    await ada.json('links', url, '--revoke', 'Ben')
    await expect(openSession(ben.url)).rejects.toMatchObject({ code: 'forbidden' })
    await ada.json('close', 'out.json')
    const { client } = await openSession(url)
    await expect(client.addComment({ ciphertext: 'late' })).rejects.toMatchObject({ code: 'conflict' })
  })

  test('a link that was revoked is not printed again', async () => {
    const [server, ada] = [await serve(), sharer()]
    const { url } = await ada.share(server)
    const { links } = await ada.json('links', 'out.json')
    await ada.json('links', 'out.json', '--revoke', links.find((link) => link.url === url).id)
    expect(await ada.refusal(...ada.shareArgs(server))).toMatch(/has been revoked.*links out\.json --add/)
  })

  test('a 404 from the server costs no key: the first Session can be unshared once its server is back', async () => {
    const [server, ada] = [await serve(), sharer()]
    let hidden = ''
    const front = await gate(server, ({ url }, response) => {
      const body = JSON.stringify({ error: 'not_found', message: 'Shared Space not found or deleted.', status: 404 })
      return hidden && url.includes(hidden) && response.writeHead(404).end(body)
    })
    const first = await ada.share(front)
    hidden = /\/s\/([\w-]+)/.exec(first.url)[1]
    expect((await ada.share(front)).url).not.toBe(first.url)
    hidden = undefined
    await ada.json('unshare', first.url)
    expect(await countSpaces(server)).toBe(1)
  })

  test('pull prints its comments, and push and share name the right command', async () => {
    const [server, ada] = [await serve(), sharer()]
    const { url } = await ada.share(server)
    const onMessage = { type: 'comment', anchor: { blockId: '0-13' }, originalText: 'Go with backoff.' }
    await (await reviewer(url)).postPayload({ schemaVersion: 1, ...onMessage, displayName: 'Ben', body: 'Why?' })
    expect((await ada.run('pull', 'out.json')).stdout).toMatch(/Message 0-13.*Go with backoff.*Ben.*> Why\?/s)
    expect((await sharer().json('pull', url)).comments).toMatchObject([
      { item: '0-13', url: `${url}&item=0-13`, author: 'Ben', body: 'Why?' },
    ])
    const { stdout } = await ada.run('pull', 'out.json')
    expect(stdout).toContain('(User: Go with backoff.) · open')
    expect(stdout).toContain(`\n\n${url}&item=0-13`)
    const { maintainerUrl } = await ada.json('links', 'out.json')
    for (const args of [
      ['push', 'out.json'],
      ['push', 'plan.md', '--to', maintainerUrl],
      ['share', 'out.json'],
    ]) {
      expect(await ada.refusal(...args)).toContain('planhouse session share')
    }
  })

  test('the same Session keeps its link, and another in the same file leaves the first removable', async () => {
    const [server, ada] = [await serve(), sharer()]
    const first = await ada.share(server)
    expect(await ada.share(server)).toEqual(first)
    const { stdout, stderr } = await ada.run(...ada.shareArgs(server, '--redact', 'backoff'))
    expect(stderr).toContain(`planhouse unshare '${first.url}'`)
    await ada.json('unshare', first.url)
    expect(JSON.stringify((await openSession(stdout)).items)).not.toMatch(/backoff/i)
    await ada.json('unshare', 'out.json')
    expect(await countSpaces(server)).toBe(0)
  })
})

describe('a large Session', () => {
  test('goes in parts under the request limit', async () => {
    const front = await relay(await serve({ PLANHOUSE_MAX_REQUEST_BYTES: '20000' }))
    const document = largeExample(200_000)
    const { items } = await openSession((await sharer(document).share(front)).url)
    expect(items.at(-1).text).toBe(document.segments.at(-1).entries.at(-1).message.content)
    expect(writes(front).length).toBeGreaterThan(10)
  })

  test.each([
    ['PLANHOUSE_MAX_SPACE_BYTES', '100000'],
    ['PLANHOUSE_MAX_TOTAL_BYTES', '100000'],
    ['PLANHOUSE_MAX_REVISIONS_PER_SPACE', '2'],
    ['PLANHOUSE_MAX_REQUEST_BYTES', '2000'],
  ])('over %s is refused before anything is uploaded', async (setting, value) => {
    const [front, ada] = [await relay(await serve({ [setting]: value })), sharer(largeExample(200_000))]
    expect(await ada.refusal(...ada.shareArgs(front))).toContain(setting)
    expect(writes(front)).toEqual([])
  })

  test('makes one whole space even if the first reply to every request is lost', async () => {
    const [server, seen] = [await serve(), new Set()]
    const front = await gate(server, async ({ body }, response, pass) => {
      if (!body || seen.has(body)) return false
      seen.add(body)
      await pass()
      return response.destroy()
    })
    const { url } = await sharer(largeExample(200_000)).share(front)
    expect((await (await openSession(url)).client.space()).latestRevision).toBe(3)
    expect(await countSpaces(server)).toBe(1)
  })

  test('sends a part again that came too slowly for the server', async () => {
    const server = await serve()
    const replies = [JSON.stringify({ error: 'request_timeout', message: 'Too slow.', status: 408 })]
    const front = await gate(
      server,
      (request, response) => isPart(request, 2) && replies.length > 0 && response.writeHead(408).end(replies.pop()),
    )
    const { url } = await sharer(largeExample(200_000)).share(front)
    expect([replies, (await (await openSession(url)).client.space()).latestRevision]).toEqual([[], 3])
  })

  test('leaves nothing behind if a part is refused', async () => {
    const [server, ada] = [await serve(), sharer(largeExample(200_000))]
    const front = await gate(server, (request, response) => isPart(request, 2) && response.writeHead(413).end())
    expect(await ada.refusal(...ada.shareArgs(front))).toMatch(/proxy.*Nothing of the Session is left/s)
    expect(await countSpaces(server)).toBe(0)
  })

  test.each([
    ['SIGINT', 0],
    ['SIGKILL', 1],
  ])('stopped by %s leaves %i unfinished, and the next share leaves only itself', async (signal, left) => {
    const [server, ada] = [await serve(), sharer(largeExample(200_000))]
    const front = await gate(server, (request) => {
      if (isPart(request, 2)) running.child.kill(signal)
    })
    const running = ada.start(...ada.shareArgs(front))
    expect((await running.done).stdout).toBe('')
    expect(await countSpaces(server)).toBe(left)
    await openSession((await ada.share(server)).url)
    expect(await countSpaces(server)).toBe(1)
  })
})
