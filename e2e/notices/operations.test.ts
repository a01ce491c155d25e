import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { relayDatabase } from '../api/support/wires.ts'
import { collect, givenServer, outsiderOn, shellOnEmptyDatabase } from '../backup/given.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { startReceiver } from './receiver.ts'

async function addChannel({ env }, name) {
  const receiver = await startReceiver()
  await createLaptop({ ...env, HOOK: receiver.url }).json(
    'channels',
    'add',
    name,
    '--url-from',
    'HOOK',
    '--local-endpoint',
  )
  return receiver
}

test('a restore repeats no notice, and brings back no channel that was removed', async () => {
  const team = await givenServer()
  const laptop = await team.connectLaptop()
  const journal = laptop.journalWith(1)
  journal.append({
    ...journal.usage(1000),
    ts: new Date().toISOString(),
    costAmount: 90,
    costCurrency: 'USD',
    costSource: 'reported',
  })
  await collect(laptop)
  await team.stop()
  const [kept, removed] = [await addChannel(team.owner, 'kept'), await addChannel(team.owner, 'removed')]
  await team.owner.json('budgets', 'set', '$100')
  const file = await team.backUp()
  await team.owner.json('channels', 'remove', 'removed')
  await team.start()
  await expect.poll(() => kept.messages.length).toBe(2)
  const states = async () => (await outsiderOn(team.owner.env)`select state from notices`).map(({ state }) => state)
  await expect.poll(states).toEqual(['sent', 'sent'])

  await team.restore(file)
  expect(await team.owner.json('channels', 'list')).toMatchObject([{ name: 'kept', sent: 2, pending: 0 }])
  expect(removed.tries).toBe(0)

  await team.loseEverything()
  await team.restore(file)
  await expect.poll(states).toEqual(['skipped', 'skipped', 'skipped', 'skipped'])
  await team.owner.json('budgets', 'set', '1,000')
  expect(await team.owner.json('budgets', 'list')).toMatchObject([{ usd: 1000, spendUsd: 90 }])
  await team.owner.json('channels', 'test', 'kept')
  expect(kept.texts().slice(2)).toEqual([expect.stringContaining('This is a test')])
})

test('two servers take one daily backup, which restores, and only the oldest daily ones are removed', async () => {
  const folder = tempFolder()
  const earlier = ['01', '02', '03'].map((day) => `planhouse-daily-2020-01-${day}.backup`)
  for (const name of [...earlier, 'mine.backup']) writeFileSync(join(folder, name), '')
  const owner = await shellOnEmptyDatabase()
  await owner.json('people', 'add', 'Ada')
  const env = { DATABASE_URL: owner.env.DATABASE_URL, PLANHOUSE_BACKUP_FOLDER: folder, PLANHOUSE_BACKUPS_KEPT: '2' }
  await Promise.all([serve(env), serve(env)])
  const files = () => readdirSync(folder).sort()
  await expect.poll(files).toEqual(['mine.backup', earlier[2], expect.stringMatching(/^planhouse-daily-/)])
  expect(await outsiderOn(env)`select from audit_entries where action = 'backed_up'`).toHaveLength(1)
  const elsewhere = await shellOnEmptyDatabase()
  await elsewhere.json('restore', join(folder, files()[2]))
  expect(await elsewhere.json('people', 'list')).toMatchObject([{ name: 'Ada' }])
})

test('a daily backup that fails goes to the channels and to doctor', async () => {
  const blocked = join(tempFolder(), 'file')
  writeFileSync(blocked, '')
  const server = await serve({ PLANHOUSE_BACKUP_FOLDER: join(blocked, 'backups') })
  const slack = await addChannel(server, 'team')
  await expect.poll(slack.texts).toEqual([expect.stringContaining('could not take the daily backup')])
  expect((await createLaptop(server.env).run('doctor')).stdout).toMatch(/Could not take the daily backup.*ENOTDIR/)
  expect(server.output.stdout).not.toContain('secret-path')
})

test('a server that loses its database during a job stays up, and finishes the job afterwards', async () => {
  const blocked = join(tempFolder(), 'file')
  writeFileSync(blocked, '')
  const env = { DATABASE_URL: await createDatabase(), PLANHOUSE_HOME: tempFolder() }
  const wire = await relayDatabase(env.DATABASE_URL)
  const slack = await addChannel({ env }, 'team')
  slack.beforeAnswering = () => slack.tries === 1 && wire.set('cut')
  const server = await serve({ DATABASE_URL: wire.url, PLANHOUSE_BACKUP_FOLDER: join(blocked, 'backups') })
  await expect.poll(() => slack.tries).toBe(1)
  expect(await Promise.race([server.done, sleep(5000, 'running')])).toBe('running')
  wire.set('open')
  await expect.poll(() => outsiderOn(env)`select state from notices`, { timeout: 45_000 }).toEqual([{ state: 'sent' }])
})
