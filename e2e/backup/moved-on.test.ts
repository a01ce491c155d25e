import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { claudeResponse, writeIn } from '../collector/transcripts.ts'
import { startReceiver } from '../notices/receiver.ts'
import { givenServer, outsiderOn } from './given.ts'

const image = (width) => `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="8"/>`

test('a restore puts back images, transcripts, prices and channels, and keeps what was ended since', async () => {
  const receiver = await startReceiver()
  const team = await givenServer({ HOOK: receiver.url })
  const [{ owner }, laptop] = [team, await team.connectLaptop()]
  const write = (name, text) => writeFileSync(join(laptop.cwd, name), text)
  const respond = (project, id, tokens) => {
    const cwd = join(laptop.home, project)
    mkdirSync(join(cwd, '.git'), { recursive: true })
    const line = claudeResponse({ id, cwd, sessionId: project, usage: { output_tokens: tokens } })
    writeIn(laptop.home, `.claude/projects/${project}/${project}.jsonl`, [line], 'a')
  }
  const collect = () => laptop.json('collect', '--once', '--all', '--source', 'claude')
  const spend = async () => (await team.report()).total.spend.usd
  const setPrice = (usd) => owner.json('prices', 'set', 'claude-sonnet-4-6', '--input', '0', '--output', usd)

  write('chart.svg', image(1))
  for (const name of ['kept.md', 'deleted.md']) {
    write(name, '# Receipts\n\n![A chart](chart.svg)\n')
    await laptop.json('share', name)
  }
  respond('shopfront', 'raised', 1000)
  respond('diary', 'private', 50_000)
  await collect()
  await setPrice('1000')
  for (const name of ['kept', 'leaked'])
    await owner.json('channels', 'add', name, '--url-from', 'HOOK', '--local-endpoint')
  const file = await team.backUp()

  write('chart.svg', image(2))
  await laptop.json('push', 'kept.md')
  await laptop.json('unshare', 'deleted.md', '--yes')
  respond('shopfront', 'raised', 2000)
  respond('shopfront', 'later', 4000)
  respond('diary', 'also private', 300_000)
  respond('ledger-api', 'in a new Project', 8000)
  await collect()
  await owner.json('projects', 'clear', 'diary', '--yes')
  await setPrice('5')
  await owner.json('subscriptions', 'set', 'claude')
  await owner.json('channels', 'remove', 'leaked')

  const restored = await team.restore(file)
  expect(restored).toMatchObject({ spaces: 1, isContinuous: true, kept: { deletedSpaces: 1, clearedProjects: 1 } })
  expect([await team.tokens(), await spend()]).toEqual([1000, 1])
  const sql = outsiderOn(owner.env)
  expect(await sql`select name from channels`).toEqual([{ name: 'kept' }])
  expect(await sql`select from attachments`).toHaveLength(1)

  await collect()
  expect([await team.tokens(), await spend()]).toEqual([14_000, 14])
  expect(await sql`select sum(spend_usd)::float8 as usd from spend_by_day`).toEqual([{ usd: 14 }])
  await laptop.json('push', 'kept.md', '--force')
  expect(await sql`select from attachments`).toHaveLength(2)
})
