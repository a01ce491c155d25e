// Each folder is what one version wrote; see scripts/make-version-fixture.ts. Mend the code, never a folder.
import { hash } from 'node:crypto'
import {
  appendFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { claudeResponse } from '../collector/transcripts.ts'
import { startReceiver } from '../notices/receiver.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { outsiderOn, shellOnEmptyDatabase } from './given.ts'

const versions = 'e2e/fixtures/versions'
const digest = (text) => hash('sha256', text, 'base64url')
const rewrite = (file, change) => writeFileSync(file, change(readFileSync(file, 'utf8')))

/** The laptop as it was. Only what a copy cannot keep is mended: the server's port, the journals' path and inodes. */
function laptopOf(fixture, expected, serverUrl) {
  const laptop = createLaptop()
  const [home, root] = [laptop.env.PLANHOUSE_HOME, join(realpathSync(laptop.cwd), 'journals')]
  cpSync(join(fixture, 'home'), home, { recursive: true })
  cpSync(join(fixture, 'journals'), root, { recursive: true })
  rewrite(join(home, 'connection.json'), (text) => text.replace(expected.server, serverUrl))
  const memory = join(home, 'collector', digest(`${serverUrl} ${root}`))
  renameSync(join(home, 'collector', digest(`${expected.server} ${expected.root}`)), memory)
  const folders = readdirSync(root).filter((name) => statSync(join(root, name)).isDirectory())
  const journals = folders.sort().map((folder) => {
    const file = join(root, folder, 'metrics.jsonl')
    const place = join(memory, 'places', `${digest(folder)}.json`)
    rewrite(place, (text) => text.replace(/"seal": "\d+/, `"seal": "${statSync(file).ino}`))
    return file
  })
  return { ...laptop, root, journals }
}

/** Gives the laptop the fixture's folder of Claude Code, with what it knew of it. Returns the transcript's path. */
function addTranscripts(laptop, fixture, expected, serverUrl) {
  const root = join(realpathSync(laptop.home), '.claude')
  cpSync(join(fixture, 'claude'), root, { recursive: true })
  const memoryOf = (server, folder) => join(laptop.env.PLANHOUSE_HOME, 'collector', digest(`${server} ${folder}`))
  cpSync(memoryOf(expected.server, expected.transcriptRoot), memoryOf(serverUrl, root), { recursive: true })
  return join(root, 'projects/shopfront/run-1.jsonl')
}

test.each(readdirSync(versions))('the backup and the collector state of %s still open', async (version) => {
  const fixture = join(process.cwd(), versions, version)
  const expected = JSON.parse(readFileSync(join(fixture, 'expected.json'), 'utf8'))
  const owner = await shellOnEmptyDatabase()
  await owner.json('restore', join(fixture, 'team.backup'))
  // The port that a channel had when the fixture was made may be somebody else's by now.
  await outsiderOn(owner.env)`update channels set url = ${(await startReceiver()).url}`
  const server = await serve(owner.env)
  const laptop = laptopOf(fixture, expected, server.url)

  const link = expected.reviewerUrl.replace(expected.server, server.url)
  expect((await laptop.run('pull', link, '--out', 'plan.md')).stdout).toContain(expected.comment)
  expect(readFileSync(join(laptop.cwd, 'plan.md'), 'utf8')).toContain(expected.plan)
  const totals = async () => (await owner.json(...expected.reportArgs)).total.totals
  expect(await totals()).toMatchObject(expected.totals)
  const { name, confirmed } = expected.destination
  expect(await owner.json('destinations', 'status')).toMatchObject([{ name, confirmed }])

  await owner.json('devices', 'confirm', '--yes')
  const [journal] = laptop.journals
  const used = JSON.parse(readFileSync(journal, 'utf8').match(/^.*"event":"model_usage".*\}$/m)[0])
  const tokens = { inputTokens: 1000, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 }
  const { v, ts, category, event, cwdHash, historyEpoch } = used
  const row = { v, ts, category, event, cwdHash, historyEpoch, eventId: 'new', recorderId: 'new', ...tokens }
  appendFileSync(journal, `${JSON.stringify({ ...row, inputCacheBasis: 'excludes_cache' })}\n`)
  const { projects } = await laptop.json('collect', '--once', '--from', laptop.root)
  expect(projects.map(({ rows }) => rows)).toEqual([1, 0])
  expect((await totals()).tokens.value).toBe(expected.totals.tokens.value + 1000)

  if (!expected.transcriptRoot) return
  const transcript = addTranscripts(laptop, fixture, expected, server.url)
  const { cwd } = JSON.parse(readFileSync(transcript, 'utf8').split('\n')[0])
  appendFileSync(transcript, `${JSON.stringify(claudeResponse({ id: 'new', cwd, usage: { input_tokens: 7 } }))}\n`)
  await laptop.json('collect', '--once', '--from', laptop.root)
  expect((await totals()).tokens.value).toBe(expected.totals.tokens.value + 1007)
})
