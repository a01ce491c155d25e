import { randomUUID } from 'node:crypto'
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { uploadLimits } from '../../protocol/usage/uploads.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { onTerminal } from '../support/terminal.ts'
import { givenTeam, withJournals } from './team.ts'

test('nothing is sent until it is chosen, the choice is remembered, and new projects stay out', async () => {
  const team = await givenTeam()
  const laptop = await team.connectLaptop()
  const shop = laptop.journalWith(1)
  laptop.journalWith(20, { name: 'diary' })
  expect(await laptop.json('collect', '--once')).toEqual({ projects: [], unselected: 2 })
  expect((await laptop.run('collect', 'select', 'sho')).stderr).toContain('Choose from: diary, shop')
  expect(await laptop.json('collect', 'select', 'shop')).toEqual(['shop'])
  shop.append(shop.usage(300))
  laptop.journalWith(4000, { name: 'newer' })
  await laptop.json('collect', '--once')
  expect(await team.tokens()).toBe(301)

  await laptop.json('collect', 'select', '--remove', 'shop')
  shop.append(shop.usage(50_000))
  await laptop.json('collect', '--once')
  expect(await team.tokens()).toBe(301)
})

test("on the server's own home no invite is needed, and a lost state changes no total", async () => {
  const team = await givenTeam()
  const own = withJournals(team.owner)
  own.journalWith(7)
  expect((await own.json('collect', '--once', '--all')).projects).toMatchObject([{ rows: 2, added: 2 }])
  expect((await own.json('collect', '--once')).projects).toMatchObject([{ rows: 0 }])
  rmSync(join(own.env.PLANHOUSE_HOME, 'collector'), { recursive: true })
  expect((await own.json('collect', '--once', '--all')).projects).toMatchObject([{ rows: 2, added: 0 }])
  expect(await team.tokens()).toBe(7)
})

test('a dry run shows no path, folder name or free text, and remembers nothing', async () => {
  const laptop = withJournals(createLaptop())
  const writer = laptop.journalWith(42, { folder: '--home-ada-secret--' })
  writer.append(
    { v: 1, ts: '2026-10-28T16:10:00.000Z', event: 'triage_reported', planName: 'secret', details: { a: 'secret' } },
    writer.usage(1, { prompt: 'secret', model: '/home/secret', costSource: 'secret' }),
  )
  const { stdout, code } = await laptop.run('collect', '--dry-run', '--all')
  const [upload, status] = stdout.trim().split('\n').map(JSON.parse)
  expect(code).toBe(0)
  expect(upload.body.rows.map((it) => it.inputTokens)).toEqual([undefined, 42, undefined, 1])
  expect(status.post).toBe('/api/collector/status')
  expect(stdout).not.toMatch(/secret|home-ada|planhouse-test/)
  expect(existsSync(laptop.env.PLANHOUSE_HOME)).toBe(false)
})

test("the server is told where wld's own export already sends a project", async () => {
  const laptop = withJournals(createLaptop())
  for (const name of ['api', 'shop']) laptop.journalWith(1, { name })
  const settings = { metricsExport: { destinations: [{ projects: [{ projectRoot: '/home/ada/shop' }] }] } }
  writeFileSync(join(laptop.home, '.wld/settings.json'), JSON.stringify(settings))
  const { stdout } = await laptop.run('collect', '--dry-run', '--all')
  const { journals } = JSON.parse(stdout.trim().split('\n').at(-1)).body
  expect(journals.map((it) => it.exportedByWld)).toEqual([false, true])
  expect(stdout).not.toContain('/home/ada')
})

test('a following collector sends rows as they come, and an outage only delays them', async () => {
  const team = await givenTeam()
  const laptop = await team.connectLaptop()
  const writer = laptop.journalWith(1)
  const following = laptop.start('collect', '--all')
  await expect.poll(team.tokens).toBe(1)
  await team.server.stop()
  writer.append(writer.usage(20))
  await expect.poll(() => following.output.stderr).toContain('Trying again')
  await serve(team.server.env)
  await expect.poll(team.tokens).toBe(21)
  expect((await following.stop()).code).toBe(0)
})

test('a killed collector goes on where it was', async () => {
  const team = await givenTeam()
  const laptop = await team.connectLaptop()
  const writer = laptop.journalWith(1)
  const count = 3 * uploadLimits.rows
  writer.append(...Array.from({ length: count - 1 }, () => writer.usage(1)))
  const { size } = statSync(writer.file)
  const following = laptop.start('collect', '--all')
  await expect.poll(async () => (await laptop.json('collect', 'status')).projects[0].unsentBytes).toBeLessThan(size)
  await following.stop('SIGKILL')
  expect((await laptop.json('collect', '--once')).projects[0].rows).toBeLessThan(count)
  expect(await team.tokens()).toBe(count)
})

test('a clear on the laptop leaves the history on the server until it is forgotten', async () => {
  const team = await givenTeam()
  const laptop = await team.connectLaptop()
  const writer = laptop.journalWith(1)
  await laptop.json('collect', '--once', '--all')
  writer.clear()
  writer.append(writer.usage(20))
  expect((await laptop.run('collect', '--once')).stderr).toContain('planhouse collect forget shop')
  expect(await team.tokens()).toBe(21)

  expect((await laptop.run('collect', 'forget', 'shop')).stderr).toContain('--yes')
  await laptop.json('collect', 'forget', 'shop', '--yes')
  expect(await team.tokens()).toBe(0)
  expect((await laptop.json('collect', 'status')).projects).toMatchObject([{ selected: false }])
})

test('collection goes on when wld moves a journal to a UUID, and names a damaged line', async () => {
  const team = await givenTeam()
  const laptop = await team.connectLaptop()
  const writer = laptop.journalWith(1)
  await laptop.json('collect', '--once', '--all')
  writer.moveTo(randomUUID())
  writer.describe('shop')
  writer.append(writer.usage(20))
  writer.appendRaw('garbage\n')
  const { stdout } = await laptop.run('collect', '--once')
  expect(stdout).toBe(`shop  1 row sent, 1 damaged line skipped (line 4 of ${writer.file})\n`)
  expect(Object.values((await team.report()).projects)).toMatchObject([
    { name: 'shop', totals: { tokens: { value: 21 } } },
  ])

  await laptop.json('collect', 'select', '--remove', 'shop')
  expect(await team.owner.json('devices', 'list')).toMatchObject([{ journals: [] }])
})

test('a laptop that is handed on books only its new rows to its new user', async () => {
  const team = await givenTeam()
  const laptop = await team.connectLaptop('Ada')
  const writer = laptop.journalWith(1)
  await laptop.json('collect', '--once', '--all')
  await team.owner.json('people', 'remove', 'Ada', '--keep-history')
  await laptop.json('connect', (await team.owner.json('invite', 'Ben')).url)
  writer.append(writer.usage(20))
  await laptop.json('collect', '--once')
  const tokensByPerson = async () => (await team.report()).people.map(({ name, tokens }) => [name, tokens.value])
  expect(await tokensByPerson()).toEqual([
    ['Ben', 20],
    ['Ada', 1],
  ])
  await laptop.json('collect', 'forget', 'shop', '--yes')
  expect(await tokensByPerson()).toEqual([['Ada', 1]])
})

test('after a clear on the server, rows dated by a slow clock count, and older ones are said to be dropped', async () => {
  const team = await givenTeam()
  const laptop = await team.connectLaptop()
  const writer = laptop.journalWith(1)
  await laptop.json('collect', '--once', '--all')
  const anHourSlow = () => ({ ts: new Date(Date.now() - 3_600_000).toISOString() })
  writer.append(writer.usage(20))
  await team.owner.json('projects', 'clear', 'shop', '--yes')
  writer.append(writer.usage(300, anHourSlow()))
  expect((await laptop.run('collect', '--once')).stdout).toContain('2 rows sent, 1 dropped as older than')
  expect((await team.owner.json('report')).total.totals.tokens.value).toBe(300)
})

test('an unreadable journal fails the run and shows in the report, and the others are sent', async () => {
  const team = await givenTeam()
  const laptop = await team.connectLaptop()
  const shop = laptop.journalWith(1)
  await laptop.json('collect', '--once', '--all')
  writeFileSync(join(shop.path, 'state.json'), '{')
  laptop.journalWith(20, { name: 'api' }).setEpoch('initial', false)
  const run = await laptop.run('collect', '--once', '--all')
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining('state.json is damaged') })
  const { total } = await team.report()
  expect([total.totals.tokens.value, total.coverage.unavailableProjects]).toEqual([21, 1])
  expect((await laptop.json('collect', 'status')).projects).toMatchObject([
    { name: 'api', state: 'sent', recording: false, lastRowAt: '2026-10-29T12:00:00.000Z' },
    { name: 'shop', state: 'unreadable', recording: null },
  ])
})

test('a selected project whose journal is gone is still listed, and can be deselected before it comes back', async () => {
  const laptop = await (await givenTeam()).connectLaptop()
  const { path } = laptop.journalWith(1)
  await laptop.json('collect', 'select', 'shop')
  rmSync(path, { recursive: true })
  expect((await laptop.json('collect', 'status')).projects).toMatchObject([{ name: 'shop', selected: true }])
  await laptop.json('collect', 'select', '--remove', '--all')
  laptop.journalWith(2)
  expect(await laptop.json('collect', '--once')).toEqual({ projects: [], unselected: 1 })
})

test('on a terminal it asks once, Enter alone chooses nothing, and an old-style journal gets the name typed', async () => {
  const team = await givenTeam()
  const laptop = await team.connectLaptop()
  laptop.journalWith(1)
  laptop.journalWith(20, { name: 'secret', folder: '--home-ada-secret--' })
  const first = onTerminal(laptop, 'collect --once')
  await first.after('which projects', '\r')
  expect((await first.done).shown).toContain('Nothing was sent')
  expect((await onTerminal(laptop, 'collect --once').done).shown).not.toContain('which projects')

  const choosing = onTerminal(laptop, 'collect select')
  await choosing.after('which projects', ' \r')
  await choosing.after('What shall the team see', 'Client\r')
  await choosing.done
  await laptop.json('collect', '--once')
  expect((await team.report()).repositories).toMatchObject([{ name: 'Client', tokens: { value: 20 } }])
})
