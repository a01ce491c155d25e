import { readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { tempFolder } from '../support/cleanup.ts'
import { freePort, serve } from '../support/processes.ts'
import { pullAsWld, readLink } from '../support/wld-rules.ts'
import { author, planText, relay, sharedPlan, standIn } from './people.ts'

const server = await serve()
const share = ['share', 'plan.md', '--server', server.url]

test('share prints two links, leaves the file alone, and keeps the keys where only the user can read them', async () => {
  const ada = author()
  const { stdout, code } = await ada.run(...share)
  expect(code).toBe(0)
  expect(stdout).toMatch(/^Reviewer: +http\S+role=reviewer\nMaintainer: +http\S+role=maintainer\n$/)
  expect([ada.read('plan.md'), readdirSync(ada.cwd)]).toEqual([planText, ['plan.md']])
  const folder = join(ada.env.PLANHOUSE_HOME, 'plans')
  const paths = [ada.env.PLANHOUSE_HOME, folder, ...readdirSync(folder).map((name) => join(folder, name))]
  expect(paths.map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o700, 0o600])
})

test("no request holds the Plan's text, its name or its key", async () => {
  const proxy = await relay(server)
  const { ada, reviewerUrl } = await sharedPlan(proxy, '---\nplanId: MARKER\n---\n# MARKER\n')
  ada.write('plan.md', '# MARKER again\n')
  await ada.json('push', 'plan.md')
  await ada.json('links', 'plan.md', '--add', 'MARKER')
  await ada.json('pull', 'plan.md')
  expect(proxy.requests.length).toBeGreaterThan(5)
  for (const secret of ['MARKER', 'plan.md', readLink(reviewerUrl).key]) {
    expect(JSON.stringify(proxy.requests)).not.toContain(secret)
  }
})

test('sharing a file again, by any spelling of its path or twice at once, gives the same links', async () => {
  const ada = author()
  symlinkSync('plan.md', join(ada.cwd, 'alias.md'))
  const [first, second] = await Promise.all([ada.json(...share), ada.json(...share)])
  expect([second, await ada.json('share', './alias.md')]).toEqual([first, first])
  await ada.json(...share, '--expires', 'never')
  expect(await ada.refusal(...share, '--expires', '1d')).toContain('planhouse unshare plan.md')
})

test('a share that is retried after a lost reply makes one space, which gets what was edited meanwhile', async () => {
  const [proxy, ada] = [await relay(server), author()]
  proxy.loseNextReply()
  expect(await ada.refusal('share', 'plan.md', '--server', proxy.url)).toContain('Cannot reach')
  expect(await ada.refusal('pull', 'plan.md')).toContain('planhouse share plan.md')
  ada.write('plan.md', '# Edited\n')
  const { maintainerUrl } = await ada.json('share', 'plan.md')
  expect(new Set(proxy.replies.flatMap(({ spaceId }) => spaceId ?? []))).toEqual(
    new Set([readLink(maintainerUrl).spaceId]),
  )
  expect((await pullAsWld(maintainerUrl)).plan.body).toBe('# Edited\n')
})

test('a retried share keeps the keys of its space though the edit since is refused', async () => {
  const [proxy, ada] = [await relay(server), author()]
  proxy.loseNextReply()
  await ada.refusal('share', 'plan.md', '--server', proxy.url)
  ada.write('plan.md', 'word '.repeat(1_000_000))
  expect(await ada.refusal('share', 'plan.md', '--server', proxy.url)).toContain('5 MiB')
  expect((await ada.json('unshare', 'plan.md')).spaceId).toBe(proxy.replies[0].spaceId)
})

test('a file whose Plan was deleted elsewhere can be shared anew', async () => {
  const { ada, maintainerUrl } = await sharedPlan(server)
  await author().json('unshare', maintainerUrl)
  expect(readLink((await ada.json(...share)).maintainerUrl).spaceId).not.toBe(readLink(maintainerUrl).spaceId)
})

test('a file with a BOM and CRLF is shared as the clean one is', async () => {
  const { ada, maintainerUrl } = await sharedPlan(server, `\ufeff${planText.replaceAll('\n', '\r\n')}`)
  const { preface, body } = (await pullAsWld(maintainerUrl)).plan
  expect(preface + body).toBe(planText)
  ada.write('plan.md', planText)
  expect(await ada.json('push', 'plan.md')).toEqual({ revision: 1, changed: false })
})

test.each([
  ['empty', '', 'plan.md is empty'],
  ['binary', Buffer.from([0x89, 0x50, 0, 0xff]), 'plan.md is binary'],
  ['over the limit of the server', 'word '.repeat(1_000_000), '5 MiB'],
])('a file that is %s is refused by name, and can be shared once it is mended', async (_, content, cause) => {
  const ada = author(content)
  expect(await ada.refusal(...share)).toContain(cause)
  ada.write('plan.md', 'No heading.')
  expect((await pullAsWld((await ada.json(...share)).maintainerUrl)).plan.title).toBe('plan')
})

test('a missing file and a folder without Markdown are named as such', async () => {
  expect(await author().refusal('share', 'other.md')).toContain('no file other.md')
  expect(await author().refusal('share', tempFolder(), '--server', server.url)).toContain('no Markdown file')
})

test('a server that is down, or is no Plan Server, is named as such, and another can be tried', async () => {
  const ada = author()
  const website = await standIn((_, response) => response.end('<html>'))
  const signOn = await standIn((_, response) => response.writeHead(302, { location: website.url }).end())
  const gateway = await standIn((_, response) => response.writeHead(502).end('Bad Gateway'))
  const refusalOf = (url) => ada.refusal('share', 'plan.md', '--server', url)
  expect(await refusalOf(`http://127.0.0.1:${await freePort()}`)).toContain('connection was refused')
  expect(await refusalOf(signOn.url)).toContain(`a redirect to ${website.url}`)
  expect(website.requests).toEqual([])
  expect(await refusalOf(website.url)).toContain('is not a Plan Server')
  expect(await refusalOf(gateway.url)).toContain('down or restarting')
  expect(await refusalOf('localhost:8080')).toContain('--server must be a URL')
  expect((await ada.json(...share)).reviewerUrl).toContain(server.url)
})

test('--expires fixes an expiry that a push does not move', async () => {
  const ada = author()
  expect(await ada.refusal(...share, '--expires', 'soon')).toContain('such as 12h')
  const { maintainerUrl, expiresAt } = await ada.json(...share, '--expires', '2999-01-31T12:00Z')
  ada.write('plan.md', '# Changed\n')
  await ada.json('push', 'plan.md')
  expect([expiresAt, (await pullAsWld(maintainerUrl)).space.expiresAt]).toEqual(
    Array(2).fill('2999-01-31T12:00:00.000Z'),
  )
})

test('a damaged record of keys is reported, and not replaced', async () => {
  const { ada } = await sharedPlan(server)
  const folder = join(ada.env.PLANHOUSE_HOME, 'plans')
  const record = join(folder, readdirSync(folder)[0])
  writeFileSync(record, '{"key": "SECRET')
  const message = await ada.refusal(...share)
  expect(message).toContain(`${record}: it is damaged`)
  expect(message).not.toContain('SECRET')
})
