import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { freePort, serve } from '../support/processes.ts'
import { answering } from '../support/terminal.ts'
import { readLink } from '../support/wld-rules.ts'
import { author, relay } from './people.ts'

const server = await serve()
const [mine, theirs] = [await relay(server), await relay(server)]

function nameServer(folder, url) {
  mkdirSync(join(folder, '.wld'))
  writeFileSync(join(folder, '.wld/settings.json'), `\ufeff{\r\n  // ours\r\n  "planServerUrl": "${url}/",\r\n}`)
}

const serverUsed = async (ada, ...args) => readLink((await ada.json('share', ...args)).reviewerUrl).server

test("--server wins over wld's setting in the home, which wins over a local server", async () => {
  const ada = author(undefined, { PLANHOUSE_HOME: server.env.PLANHOUSE_HOME })
  for (const name of ['b.md', 'c.md']) ada.write(name, '# Plan')
  expect(await serverUsed(ada, 'plan.md')).toBe(server.url)
  nameServer(ada.home, mine.url)
  expect(await serverUsed(ada, 'b.md')).toBe(mine.url)
  expect(await serverUsed(ada, 'c.md', '--server', theirs.url)).toBe(theirs.url)
})

test('without a terminal, a server that only a project names gets nothing, and the message names --server', async () => {
  const [ada, stranger] = [author(), await relay(server)]
  nameServer(ada.home, mine.url)
  nameServer(ada.cwd, stranger.url)
  ada.write('docs/plans/deep.md', '# Plan')
  expect(await ada.refusal('share', 'docs/plans/deep.md')).toContain(`--server ${stranger.url}`)
  expect(await ada.refusal('share', join(author().cwd, 'plan.md'))).toContain(`--server ${stranger.url}`)
  expect(stranger.requests).toEqual([])
})

test('a project needs no confirming for the server that the home names too', async () => {
  const ada = author()
  for (const folder of [ada.home, ada.cwd]) nameServer(folder, mine.url)
  expect(await serverUsed(ada, 'plan.md')).toBe(mine.url)
})

test.runIf(process.platform === 'linux')(
  "a project's server is confirmed once at a prompt, and remembered",
  async () => {
    const [ada, stranger] = [author(), await relay(server)]
    nameServer(ada.home, mine.url)
    nameServer(ada.cwd, stranger.url)
    expect(await answering('n', ada, 'share plan.md')).toBe(1)
    expect(stranger.requests).toEqual([])
    expect(await answering('y', ada, 'share plan.md')).toBe(0)
    ada.write('next.md', '# Plan')
    expect(await serverUsed(ada, 'next.md')).toBe(stranger.url)
  },
)

test('a connected laptop shares with its server, from any network, and shows its token to no other', async () => {
  const closed = await serve({ PLANHOUSE_CREATE_FROM: 'none' })
  const [team, stranger] = [await relay(closed), await relay(server)]
  const ada = author(undefined, { PLANHOUSE_PORT: server.env.PLANHOUSE_PORT })
  expect(await ada.refusal('share', 'plan.md', '--server', team.url)).toContain('PLANHOUSE_CREATE_FROM')
  const { url: invite } = await author('', closed.env).json('invite', 'Ada')
  await ada.json('connect', invite.replace(closed.url, team.url))
  expect(await serverUsed(ada, 'plan.md')).toBe(team.url)
  const { token } = team.replies.find((reply) => reply.token)
  expect(team.requests.at(-1).headers.authorization).toBe(`Bearer ${token}`)

  nameServer(ada.home, stranger.url)
  ada.write('next.md', '# Plan')
  expect(await serverUsed(ada, 'next.md')).toBe(stranger.url)
  expect(JSON.stringify(stranger.requests)).not.toContain(token)
})

test('with no server anywhere, the message says how to get one', async () => {
  const ada = author(undefined, { PLANHOUSE_PORT: String(await freePort()) })
  expect(await ada.refusal('share', 'plan.md')).toMatch(/--server.*planhouse serve/)
})

test('a broken setting is named, not passed over', async () => {
  const ada = author()
  nameServer(ada.home, 'plans.example')
  expect(await ada.refusal('share', 'plan.md')).toContain(
    `planServerUrl in ${ada.home}/.wld/settings.json must be a URL`,
  )
})

test('no printed link holds 0.0.0.0', async () => {
  const url = server.url.replace('127.0.0.1', '0.0.0.0')
  expect(await serverUsed(author(), 'plan.md', '--server', url)).toBe(url.replace('0.0.0.0', 'localhost'))
})
