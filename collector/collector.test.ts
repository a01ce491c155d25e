import { randomUUID } from 'node:crypto'
import { cpSync, renameSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliDecompressSync } from 'node:zlib'
import fc from 'fast-check'
import { beforeEach, expect, test, vi } from 'vitest'
import { wld } from '../agents/wld/agent.ts'
import { createJournal } from '../e2e/collector/journal-writer.ts'
import { tempFolder } from '../e2e/support/cleanup.ts'
import { Failure } from '../protocol/errors.ts'
import { unpackRows } from '../protocol/usage/packed-rows.ts'
import { statusIntervalMs, uploadLimits } from '../protocol/usage/uploads.ts'
import { CollectorClient } from './client.ts'
import { Collector } from './collector.ts'
import { cursorsIn } from './journals/cursors.ts'
import { JournalSource } from './journals/journal-source.ts'
import { waitMsAfter } from './run.ts'
import { scratchFolder, stateOf } from './state.ts'

beforeEach(() => {
  vi.stubEnv('HOME', tempFolder())
  return vi.unstubAllEnvs
})

const uploadsTo = (server) => server.requests.filter((it) => it.route === 'uploads').map((it) => it.body)

/** A collector with every journal selected, and a model of the upload protocol that can be made to fail. */
async function givenCollector(root) {
  const server = { requests: [], rows: new Map(), through: new Map(), before() {}, after() {} }
  const answer = (route, body) => {
    const held = (history) => server.through.get(history) ?? 0
    if (route === 'status') return { journals: body.journals.map((it) => ({ throughLine: held(it.history) })) }
    if (body.afterLine <= held(body.history)) {
      for (const row of unpackRows(body)) if (row.eventId) server.rows.set(row.eventId, row)
      server.through.set(body.history, body.throughLine)
    }
    return { throughLine: held(body.history), added: 0, refused: 0 }
  }
  const send = async (url, init) => {
    const body = JSON.parse(typeof init.body === 'string' ? init.body : brotliDecompressSync(init.body))
    const route = url.split('/').at(-1)
    server.requests.push({ route, body })
    const response = server.before(body) ?? Response.json(answer(route, body))
    await server.after()
    return response
  }
  const state = stateOf(scratchFolder(), { server: '', root })
  const open = () => new JournalSource(wld, wld.usage, state)
  const source = open()
  await source.selectAll()
  const clock = { now: 1e12 }
  const client = new CollectorClient(send, { server: '' })
  const start = (version = '1') =>
    new Collector({ sources: [open()], version, client, now: () => clock.now, onProgress() {} })
  return { server, source, state, clock, start, collector: start() }
}

test('an idle collector makes no request until its status is due', async () => {
  const { server, clock, collector } = await givenCollector(createJournal().root)
  await collector.pass()
  server.requests.length = 0
  await collector.pass()
  expect(server.requests).toEqual([])
  clock.now += statusIntervalMs
  await collector.pass()
  expect(server.requests.map((it) => it.route)).toEqual(['status'])
})

test('a new row costs one upload and no status', async () => {
  const writer = createJournal()
  const { server, collector } = await givenCollector(writer.root)
  await collector.pass()
  server.requests.length = 0
  writer.append(writer.usage())
  await collector.pass()
  expect(server.requests.map((it) => it.route)).toEqual(['uploads'])
})

test("an upload tells how far the writer's clock is behind, but only for a file that has just grown", async () => {
  const writer = createJournal()
  const { server, collector } = await givenCollector(writer.root)
  await collector.pass()
  writer.append(writer.usage(1, { ts: '2026-10-29T12:00:00.000Z' }))
  utimesSync(writer.file, new Date(), new Date('2026-10-29T13:00:00.000Z'))
  await collector.pass()
  expect(uploadsTo(server).map((it) => it.writerLagMs)).toEqual([undefined, 3_600_000])
})

test('an upload tells the time on the laptop, and after a clear which history has ended', async () => {
  const writer = createJournal()
  const { server, collector } = await givenCollector(writer.root)
  const startedAt = Date.now()
  await collector.pass()
  writer.clear()
  await collector.pass()
  writer.append(writer.usage())
  await collector.pass()
  const uploads = uploadsTo(server)
  expect(uploads.map(({ replaces }) => replaces)).toEqual([undefined, uploads[0].history, undefined])
  expect(uploads[0].clock).toBeGreaterThanOrEqual(startedAt)
})

test('a project deselected in the middle of a long collection is sent no further', async () => {
  const writer = createJournal()
  writer.append(...Array.from({ length: uploadLimits.rows + 10 }, () => writer.usage()))
  const { server, source, collector } = await givenCollector(writer.root)
  server.after = () => source.consent.update(() => ({ projects: [] }))
  await collector.pass()
  expect(server.rows.size).toBe(uploadLimits.rows - 1)
})

test('a journal that is refused or unreadable is reported, and holds up no other', async () => {
  const { root } = createJournal({ name: 'a-refused' })
  writeFileSync(join(createJournal({ root, name: 'b-unreadable' }).path, 'state.json'), '{')
  createJournal({ root, name: 'c-clearing' }).put('clear.json', {})
  createJournal({ root, name: 'd-torn' }).appendRaw('{')
  const { server, collector } = await givenCollector(root)
  const refusal = () => Response.json({ error: 'forbidden', message: 'No.', status: 403 }, { status: 403 })
  server.before = (body) => (body.name === 'a-refused' ? refusal() : undefined)
  const { results } = await collector.pass()
  expect(results.map((it) => it.ending)).toEqual(['refused', 'unreadable', 'clearing', 'torn'])
  expect(server.requests.at(-1).body.journals.slice(1)).toMatchObject([
    { state: 'unreadable', isReadToEnd: false },
    { state: 'clear_pending' },
    { state: 'readable', tornTail: true, isReadToEnd: true },
  ])
})

test('the choice and the place follow a journal that wld renames, and pass to no other', async () => {
  const writer = createJournal({ folder: '--home-ada-shop--' })
  writer.append(writer.usage(1))
  const { server, collector } = await givenCollector(writer.root)
  await collector.pass()
  writer.append(writer.usage(2))
  createJournal({ root: writer.root, name: 'other' })
  renameSync(writer.path, join(writer.root, `shop-${writer.cwdHash}`))
  const { unselected } = await collector.pass()
  const uploads = uploadsTo(server)
  expect(uploads).toMatchObject([
    { name: expect.stringMatching(/^project-/), afterLine: 0 },
    { name: 'shop', afterLine: 2 },
  ])
  expect(unselected.map((it) => it.name)).toEqual(['other'])
})

test.each([
  ['by itself', (writer) => writer.moveTo(randomUUID(), { isNoted: false }), 1],
  ['and calls it otherwise', (writer) => writer.moveTo(randomUUID()) ?? writer.describe('Shop Front'), 1],
  ['and clears it', (writer) => writer.moveTo(randomUUID()) ?? writer.clear(), 0],
])('the choice, place and name follow a journal when wld moves it to a UUID %s', async (_, move, afterLine) => {
  const writer = createJournal()
  const { server, source, collector } = await givenCollector(writer.root)
  await collector.pass()
  move(writer)
  writer.append(writer.usage(2))
  createJournal({ root: writer.root, folder: randomUUID() }).describe('private')
  const { unselected } = await collector.pass()
  expect(uploadsTo(server).slice(1)).toMatchObject([{ name: 'shop', afterLine, throughLine: 2 }])
  expect(unselected.map((it) => it.name)).toEqual(['private'])
  expect((await source.projects()).filter((it) => it.isSelected)).toHaveLength(1)
})

test('a journal that moves to a UUID before any of it is sent stays selected', async () => {
  const writer = createJournal()
  const { server, collector } = await givenCollector(writer.root)
  writer.moveTo(randomUUID(), { isNoted: false })
  await collector.pass()
  expect(uploadsTo(server)).toMatchObject([{ name: 'shop', afterLine: 0 }])
})

test('both journals are sent if an older wld starts the former folder again, until one is deselected', async () => {
  const [writer, projectId] = [createJournal(), randomUUID()]
  const { server, source, start } = await givenCollector(writer.root)
  await start().pass()
  writer.moveTo(projectId)
  const again = createJournal({ root: writer.root })
  writer.append(writer.usage(1))
  again.append(again.usage(2))
  await start().pass()
  expect([...server.rows.values()].map((it) => it.inputTokens).sort()).toEqual([1, 2])

  const moved = (await source.projects()).filter((it) => it.folder === projectId)
  await source.consent.select([], moved)
  renameSync(again.path, join(tempFolder(), 'gone'))
  expect((await start().pass()).unselected.map((it) => it.folder)).toEqual([projectId])
})

test('a copy of a selected journal is not selected', async () => {
  const writer = createJournal()
  const { collector } = await givenCollector(writer.root)
  cpSync(writer.path, join(writer.root, randomUUID()), { recursive: true })
  expect((await collector.pass()).unselected).toHaveLength(1)
})

test('a journal split off an old one is a new project, and is not selected', async () => {
  const old = createJournal({ folder: '--home-ada-shop--' })
  const { collector } = await givenCollector(old.root)
  const split = createJournal({ root: old.root })
  split.put('legacy-adoption.json', { legacyHistoryEpoch: old.epoch, historyEpoch: split.epoch, offset: 0 })
  expect((await collector.pass()).unselected.map((it) => it.name)).toEqual(['shop'])
})

test('a new version reads a journal again only if the last one left rows out', async () => {
  const newer = createJournal({ name: 'newer' })
  createJournal({ root: newer.root, name: 'plain' })
  newer.append(newer.usage(1, { v: 3 }))
  const { server, start } = await givenCollector(newer.root)
  await start('1').pass()
  newer.append(newer.usage(2))
  await start('1').pass()
  server.requests.length = 0
  await start('2').pass()
  const uploads = uploadsTo(server)
  expect(uploads).toMatchObject([{ name: 'newer', afterLine: 0, throughLine: 3 }])
})

test("the server's request to slow down is heeded", async () => {
  const { server, collector } = await givenCollector(createJournal().root)
  server.before = () => new Response('', { status: 429, headers: { 'retry-after': '40' } })
  expect(waitMsAfter(await collector.pass().catch((error) => error), 1, 0)).toBe(40_000)
})

test('outages, lost replies, restarts, lost places and a restored server lose no row', async () => {
  const step = fc.constantFrom('append', 'append', 'pass', 'pass', 'down', 'no reply', 'restart', 'forget', 'restore')
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 25, size: 'max' }), async (steps) => {
      const writer = createJournal()
      const given = await givenCollector(writer.root)
      const { server, state, clock } = given
      const written = []
      const failAt = async (moment) => {
        server[moment] = () => {
          throw new Failure('unreachable', 'down')
        }
        await given.collector.pass().catch((error) => expect(error.code).toBe('unreachable'))
        server[moment] = () => {}
      }
      const actions = {
        append: () => written.push(writer.usage()) && writer.append(written.at(-1)),
        pass: () => given.collector.pass(),
        down: () => failAt('before'),
        'no reply': () => failAt('after'),
        restart: () => Object.assign(given, { collector: given.start() }),
        forget: () => cursorsIn(state).save(writer.journal().folder, undefined),
        restore: () => Object.assign(server, { rows: new Map(), through: new Map() }),
      }
      for (const name of steps) await actions[name]()
      clock.now += statusIntervalMs
      await given.collector.pass()
      expect([...server.rows.keys()]).toEqual(written.map((it) => it.eventId))
    }),
    { numRuns: 80 },
  )
})
