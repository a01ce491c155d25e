import { once } from 'node:events'
import { request } from 'node:http'
import { describe, expect, test } from 'vitest'
import { uploadLimits } from '../../protocol/usage/uploads.ts'
import { boundary, call, compress, identityOf, journalOf, startTeam, statusOf, uploadOf, usage } from './team.ts'

const projectsOf = async (team) =>
  Object.values((await team.owner.report()).projects).map(({ name, person, totals }) => [
    name,
    person.name,
    totals.tokens.value,
  ])

describe('identity', () => {
  test('a copy on the laptop of another person adds nothing, and their new rows start their own project', async () => {
    const team = await startTeam()
    const journal = journalOf('shop', usage(1))
    await (await team.connect('Ada')).send(journal)
    const ben = await team.connect('Ben')
    expect(await ben.send({ ...journal, name: 'copy' })).toMatchObject({ added: 0 })
    await ben.status([statusOf({ ...journal, name: 'copy' })])
    expect((await team.owner.get('/projects')).projects).toHaveLength(1)
    await ben.send({ name: 'copy', lines: [...journal.lines, usage(10)] })
    expect(await projectsOf(team)).toEqual([
      ['copy', 'Ben', 10],
      ['shop', 'Ada', 1],
    ])
    const { devices } = await team.owner.report()
    expect(devices.map(({ person, tokens }) => [person.name, tokens.value])).toEqual([
      ['Ben', 10],
      ['Ada', 1],
    ])
  })

  test('two clones of one journal keep their own rows, and forgetting one leaves the other', async () => {
    const team = await startTeam()
    const [ada, ben] = [await team.connect('Ada'), await team.connect('Ben')]
    const old = (ts) => ({ v: 1, event: 'triage_reported', ts })
    const image = journalOf('shop', old('2026-11-01T10:00:00.000Z'))
    const cloneWith = (...rows) => ({ ...image, lines: [...image.lines, ...rows] })
    const ofBen = cloneWith(old('2026-11-01T12:00:00.000Z'), usage(50_000))
    await ada.send(cloneWith(old('2026-11-01T11:00:00.000Z'), usage(1000)))
    await ben.send(ofBen)
    expect([await team.owner.tokens({ person: 'Ada' }), await team.owner.tokens({ person: 'Ben' })]).toEqual([
      1000, 50_000,
    ])
    expect((await team.owner.report()).total.coverage.legacyRecords).toBe(3)

    expect(await ada.post('forget', identityOf(image))).toMatchObject({ rows: 4 })
    ofBen.lines.push(usage(7))
    await ben.send(ofBen, 4)
    expect(await projectsOf(team)).toEqual([['shop', 'Ben', 50_007]])
  })

  test('a journal that was renamed and cleared at once stays the same project', async () => {
    const team = await startTeam()
    const [device, before] = [await team.connect('Ada'), journalOf('shop', usage(1))]
    await device.send(before)
    const after = uploadOf(journalOf('renamed', usage(10)))
    await device.upload({ ...after, name: 'shop', replaces: identityOf(before).history })
    expect(await projectsOf(team)).toEqual([['shop', 'Ada', 11]])
  })

  test('a new history joins the project that the same person sent from that folder, even from a new laptop', async () => {
    const team = await startTeam()
    await (await team.connect('Ada')).send(journalOf('shop', usage(1)))
    await (await team.connect('ada')).send(journalOf('shop', usage(10)))
    await (await team.connect('Ben')).send(journalOf('shop', usage(100)))
    expect((await projectsOf(team)).sort()).toEqual([
      ['shop', 'Ada', 11],
      ['shop', 'Ben', 100],
    ])
    const { repositories, people } = await team.owner.report()
    expect(repositories).toMatchObject([{ name: 'shop', tokens: { value: 111 } }])
    expect(people).toMatchObject([
      { name: 'Ben', tokens: { value: 100 } },
      { name: 'Ada', tokens: { value: 11 } },
    ])
    expect([await team.owner.tokens({ person: 'ADA' }), await team.owner.tokens({ project: 'Shop' })]).toEqual([
      11, 111,
    ])
  })

  test('a copy whose first line was edited adds no old row and no damaged line again, while a later history does', async () => {
    const team = await startTeam()
    const device = await team.connect('Ada')
    const rest = (ts) => [{ v: 1, event: 'triage_reported', ts }, { v: 1, event: 'triage_reported', ts }, 'torn']
    const rows = [usage(1), ...rest('2026-11-01T13:00:00.000Z')]
    await device.send(journalOf('shop', ...rows))
    await device.send(journalOf('shop', ...rows))
    expect((await team.owner.report()).total.coverage).toMatchObject({ legacyRecords: 2, damagedLines: 1 })
    await device.send(journalOf('shop', usage(1), ...rest('2026-11-02T13:00:00.000Z')))
    expect((await team.owner.report()).total.coverage).toMatchObject({ legacyRecords: 4, damagedLines: 2 })
  })

  test('a row copied into another journal counts once, but the same id in another checkout is another row', async () => {
    const team = await startTeam()
    const [device, shared] = [await team.connect('Ada'), usage(1)]
    await device.send(journalOf('old', shared))
    await device.send(journalOf('split', shared, { ...shared, inputTokens: 10, cwdHash: 'ab'.repeat(32) }))
    expect(await projectsOf(team)).toEqual([
      ['old', 'Ada', 1],
      ['split', 'Ada', 10],
    ])
  })

  test('two servers on one database that get the same new journal at once make one project', async () => {
    const team = await startTeam()
    const replica = await startTeam({ databaseUrl: team.databaseUrl })
    const devices = [await team.connect('Ada'), await replica.connect('Ben')]
    for (let number = 0; number < 10; number++) {
      const journal = journalOf(`shop${number}`, usage(1))
      await Promise.all(devices.map((device) => device.send(journal)))
    }
    expect((await team.owner.get('/projects')).projects).toHaveLength(10)
    expect(await team.owner.tokens()).toBe(10)
  })

  test('a server that lacks earlier lines says how far it has them, and stores nothing', async () => {
    const team = await startTeam()
    const [device, journal] = [await team.connect('Ada'), journalOf('shop', usage(1), usage(10), usage(100))]
    await device.send(journal, 0, 2)
    expect(await device.send(journal, 3)).toMatchObject({ throughLine: 2, added: 0 })
    expect(await device.status([statusOf(journal)])).toEqual({ journals: [{ throughLine: 2 }] })
    expect(await device.send(journal, 0)).toMatchObject({ throughLine: 4, added: 2 })
  })

  test("the owner's name for a project outlasts the laptop's", async () => {
    const team = await startTeam()
    const [device, journal] = [await team.connect('Ada'), journalOf('shop', usage(1))]
    await device.send(journal)
    await team.owner.post(`/projects/${(await team.owner.get('/projects')).projects[0].id}/rename`, { name: 'Store' })
    await device.send(journal)
    expect(await projectsOf(team)).toEqual([['Store', 'Ada', 1]])
  })
})

describe('a device', () => {
  test('cannot change a stored row, its own or that of another', async () => {
    const team = await startTeam()
    const [ada, ben, journal] = [await team.connect('Ada'), await team.connect('Ben'), journalOf('shop', usage(1))]
    await ada.send(journal)
    const changed = { ...journal.lines[1], inputTokens: 999, recorderId: 'other' }
    await ada.send({ name: 'shop', lines: [journal.lines[0], changed] })
    await ben.send(journalOf('other', changed))
    expect(await team.owner.tokens()).toBe(1)
  })

  test("can forget its own person's project, and not that of another even with a copy of the journal", async () => {
    const team = await startTeam()
    const [ada, ben, journal] = [await team.connect('Ada'), await team.connect('Ben'), journalOf('shop', usage(1))]
    await ada.send(journal)
    const { folder, history } = identityOf(journal)
    expect(await ben.post('forget', { folder })).toEqual({ rows: 0, wasInFlight: false })
    await ben.send(journal)
    await expect(ben.post('forget', { folder, history })).rejects.toMatchObject({ code: 'forbidden' })
    await expect(ben.post('forget', { folder })).rejects.toMatchObject({ code: 'forbidden' })
    expect(await team.owner.tokens()).toBe(1)
    expect(await ada.post('forget', { folder, history })).toEqual({ rows: 2, wasInFlight: false })
    expect(await team.owner.tokens()).toBe(0)
  })

  test('can read no report, and no reply shows the hash of a history', async () => {
    const team = await startTeam()
    const [device, journal] = [await team.connect('Ada'), journalOf('shop', usage(1))]
    await device.send(journal)
    for (const headers of [device.headers, { cookie: team.owner.headers.cookie.replace(/=.*/, `=${device.token}`) }]) {
      await expect(call(`${team.url}/api/console/report`, headers)).rejects.toMatchObject({ code: 'unauthorized' })
    }
    const shown = [await team.owner.report(), await team.owner.get('/projects'), await team.owner.get('/people')]
    expect(JSON.stringify(shown)).not.toContain(identityOf(journal).history)
  })

  test('that sends bad rows has the rest counted, and gets no free text into the report', async () => {
    const team = await startTeam()
    const [device, upload] = [await team.connect('Ada'), uploadOf(journalOf('shop', usage(1), usage(10)))]
    const fields = ['eventId', 'inputTokens', 'outputTokens', 'model', 'completedAt', 'device', 'prompt']
    const own = upload.layouts.push({ v: 2, event: 'model_usage', fields }) - 1
    const unlisted = upload.layouts.push({ v: 2, event: 'constructor', fields }) - 1
    const empty = upload.layouts.push(null) - 1
    const ts = '2026-11-01T12:00:00.000Z'
    upload.rows.unshift(
      null,
      7,
      [],
      [99, 2, ts, 'a', 100],
      [unlisted, 2, ts, 'b', 100],
      [empty, 2, ts, 'c', 100],
      ...[
        [own, 4, ts, 'd', 100],
        [own, 1.5, ts, 'e', 100],
        [own, 2, 'soon', 'f', 100],
        [own, 2, ts, 'g h', 100],
      ],
    )
    upload.rows.push([own, 2, ts, 'i', -5, '7', 'secret plan\0', 1e300, 'forged', 'secret'])
    upload.damaged.push(null, { line: 0 })
    expect(await device.upload(upload)).toEqual({ throughLine: 3, added: 4, refused: 12 })
    const report = await team.owner.report()
    expect(report.total.totals.tokens).toEqual({ value: 11, exclusions: 1 })
    expect(report.devices).toMatchObject([{ id: device.device.id, tokens: { value: 11, exclusions: 1 } }])
    expect(JSON.stringify(report)).not.toContain('secret')
  })

  test('can keep only so many uploads open, and holds up no other device with them', async () => {
    const team = await startTeam()
    const [ada, ben, journal] = [await team.connect('Ada'), await team.connect('Ben'), journalOf('shop', usage(1))]
    const open = Array.from({ length: 9 }, () =>
      request(`${team.url}/api/collector/uploads`, { method: 'POST', headers: ada.headers }),
    )
    for (const upload of open) upload.on('error', () => {}).write('{')
    const [refusal] = await Promise.any(open.map((upload) => once(upload, 'response')))
    expect(refusal.statusCode).toBe(429)
    expect(await ben.send(journal)).toMatchObject({ added: 2 })
    for (const upload of open) upload.destroy()
    await expect.poll(() => ada.send(journal)).toMatchObject({ throughLine: 2 })
  })

  test('is refused an upload past the limits, also one that only decompression takes past them', async () => {
    const team = await startTeam()
    const [device, upload] = [await team.connect('Ada'), uploadOf(journalOf('shop', usage(1)))]
    const padded = Buffer.from(JSON.stringify(upload).padEnd(uploadLimits.bytes + 1))
    const compressed = { 'content-encoding': 'br' }
    await expect(device.post('uploads', compress(padded), compressed)).rejects.toMatchObject({ status: 413 })
    await expect(device.post('uploads', Buffer.from('plain'), compressed)).rejects.toMatchObject({ status: 400 })
    await expect(device.upload({ ...upload, rows: Array(uploadLimits.rows + 1).fill({}) })).rejects.toMatchObject({
      status: 400,
    })
    await expect(device.upload({ ...upload, name: 'two\nlines' })).rejects.toMatchObject({ status: 400 })
    expect(await team.owner.tokens()).toBe(0)
    await device.post('uploads', padded.subarray(0, -1))
    expect(await team.owner.tokens()).toBe(1)
  })
})

describe('a status', () => {
  const journalsOf = ({ sql }) => sql`select name, is_selected, read_to_end_at from journals order by name`

  test('is one write transaction for any number of journals', async () => {
    const team = await startTeam()
    const device = await team.connect('Ada')
    await team.sql`
      create table writes (transaction xid8 default pg_current_xact_id());
      create function note() returns trigger language plpgsql as 'begin insert into writes default values; return null; end';
      create trigger note after insert or update on journals execute function note()`.simple()
    await device.status(Array.from({ length: 300 }, (_, number) => statusOf(journalOf(`shop${number}`))))
    expect(await team.sql`select distinct transaction from writes`).toHaveLength(1)
    expect(await journalsOf(team)).toHaveLength(300)
  })

  test('notes a journal as read to its end only if the server has all of it', async () => {
    const team = await startTeam()
    const [device, whole, part] = [await team.connect('Ada'), journalOf('a', usage(1)), journalOf('b', usage(1))]
    await Promise.all([device.send(whole), device.send(part, 0, 1)])
    await device.status([whole, part].map((it) => statusOf(it, { throughLine: 2, isReadToEnd: true })))
    expect((await journalsOf(team)).map((it) => it.readToEndAt)).toEqual([new Date(team.time), null])
  })

  test('without a list of journals deselects only those that it names, and so does forgetting', async () => {
    const team = await startTeam()
    const [device, journals] = [await team.connect('Ada'), ['a', 'b', 'c'].map((it) => journalOf(it, usage(1)))]
    for (const journal of journals) await device.send(journal)
    await device.post('status', { collectorVersion: '1', deselected: [identityOf(journals[0]).folder] })
    await device.post('forget', identityOf(journals[1]))
    expect((await journalsOf(team)).map((it) => it.isSelected)).toEqual([false, false, true])
  })
})

describe('coverage', () => {
  test('with nothing collected, every day is unknown and none is 0', async () => {
    const { daily } = (await (await startTeam()).owner.report()).total
    expect(new Set(daily.map(({ tokens }) => tokens))).toEqual(new Set([null]))
  })

  test('a journal that cannot be read is reported, even if it never sent a row, until it can be or is deselected', async () => {
    const team = await startTeam()
    const [device, journal] = [await team.connect('Ada'), journalOf('shop', usage(1))]
    const unreadable = statusOf(journal, { state: 'unreadable', history: undefined })
    const coverage = async () => (await team.owner.report()).total.coverage
    await device.status([unreadable])
    expect(await coverage()).toMatchObject({ unavailableProjects: 1, gapDays: { unavailable: 23 } })
    await device.status([])
    expect(await coverage()).toMatchObject({ unavailableProjects: 0 })
    await device.send(journal)
    await device.status([statusOf(journal)])
    expect(await coverage()).toMatchObject({ unavailableProjects: 0 })
    expect((await team.owner.get('/projects')).projects).toHaveLength(1)
  })

  test('a bad range, zone or filter is refused with its cause, and never taken for an empty report', async () => {
    const { owner } = await startTeam()
    await expect(owner.report({ tz: 'Mars/Olympus' })).rejects.toThrow('"Mars/Olympus" is no time zone')
    await expect(owner.report({ start: '2026-02-30' })).rejects.toThrow('not "2026-02-30"')
    await expect(owner.report({ start: '01/11/2026' })).rejects.toThrow('written as 2030-01-31')
    await expect(owner.report({ end: '2026-10-28' })).rejects.toThrow('must be after the start')
    await expect(owner.report({ start: '2000-01-01' })).rejects.toThrow('at most 3660 days')
    await expect(owner.report({ project: 'shop' })).rejects.toMatchObject({ code: 'not_found' })
    await expect(owner.report({ person: 'Ada' })).rejects.toMatchObject({ code: 'not_found' })
  })

  test("a report without the projects' days has every other figure", async () => {
    const team = await startTeam()
    await (await team.connect('Ada')).send(journalOf('shop', usage(7)))
    const whole = await team.owner.report()
    const [[id, project]] = Object.entries(whole.projects)
    expect(project.daily).toHaveLength(23)
    expect(await team.owner.report({ omit: 'projectDays' })).toEqual({
      ...whole,
      projects: { [id]: { ...project, daily: [] } },
    })
  })

  test("without a range, the report is of the last 30 days with the zone's today", async () => {
    const { owner } = await startTeam()
    expect((await owner.get('/report?tz=Pacific/Kiritimati')).period).toEqual({
      start: '2026-10-13',
      end: '2026-11-12',
    })
  })
})

describe('a clear', () => {
  const generationTables = ['usage_blocks', 'usage_groups', 'usage_sums', 'usage_spans']
  const storedRows = async ({ sql }) =>
    Promise.all(generationTables.map(async (table) => (await sql`select from ${sql(table)}`).length))
  const clearAll = async ({ owner }) =>
    owner.post('/projects/clear', { projectIds: (await owner.get('/projects')).projects.map(({ id }) => id) })

  test('removes the rows, and none from before comes back by any upload; later ones count', async () => {
    const team = await startTeam()
    const fromAWrongClock = usage(10, { ts: '2026-11-15T00:00:00.000Z' })
    const [device, journal] = [await team.connect('Ada'), journalOf('shop', usage(1), fromAWrongClock, 'damaged')]
    await device.send(journal)
    expect((await clearAll(team)).results).toMatchObject([{ name: 'shop', result: 'cleared', rows: 3 }])
    expect(await storedRows(team)).toEqual([0, 0, 0, 0])
    expect((await team.owner.report()).projects).toEqual({})

    journal.lines.push(usage(100, { ts: '2026-11-09T00:00:00.000Z' }), usage(1000, { ts: '2026-11-12T00:00:00.000Z' }))
    await device.send(journal)
    await (await team.connect('Ben')).send({
      name: 'copy',
      lines: [boundary(), ...journal.lines.slice(1, 3), ...journal.lines.slice(4)],
    })
    const { total } = await team.owner.report({ project: 'shop' })
    expect([await team.owner.tokens(), total.coverage.damagedLines]).toEqual([1000, 0])
    // The project is expected again from its first row after the clear.
    expect(total.daily.slice(12, 16).map(({ tokens }) => tokens)).toEqual([0, 0, 0, null])
  })

  const hour = 3_600_000
  test.each([
    ["the laptop's clock is slow", -hour, (now) => ({ clock: now - hour })],
    ["the laptop's clock is fast", hour, (now) => ({ clock: now + hour })],
    ["the writer's clock is slow", -hour, (now) => ({ clock: now, writerLagMs: hour })],
  ])('keeps exactly the rows written after it when %s, and counts the others', async (_, errorMs, clocks) => {
    const team = await startTeam()
    const [device, journal] = [await team.connect('Ada'), journalOf('shop', usage(1))]
    await device.send(journal)
    await clearAll(team)
    const dated = (afterClearMs) => ({ ts: new Date(team.time + afterClearMs + errorMs).toISOString() })
    journal.lines.push(usage(10, dated(-1000)), usage(100, dated(1000)))
    team.time += 5000
    const reply = await device.upload({ ...uploadOf(journal, 2), ...clocks(team.time) })
    expect(reply).toMatchObject({ added: 1, beforeClear: 1 })
    expect(await team.owner.tokens()).toBe(100)
  })

  test('with the removal of a person whose laptop is uploading fails neither, and leaves no row', async () => {
    const team = await startTeam()
    for (let round = 0; round < 6; round++) {
      const device = await team.connect(`Ada ${round}`)
      const later = { ts: '2026-11-12T00:00:00.000Z' }
      const journals = ['a', 'b', 'c'].map((it) => journalOf(it, usage(1, later)))
      await Promise.all(journals.map((it) => device.send(it)))
      const uploading = journals.map(async (journal) => {
        for (;;) {
          const before = journal.lines.length
          journal.lines.push(...Array.from({ length: 100 }, () => usage(1, later)))
          await device.send(journal, before)
        }
      })
      const [removal, ...uploads] = await Promise.allSettled([
        team.owner.post(`/people/${device.person.id}/remove`, { keepHistory: false }),
        ...uploading,
      ])
      expect(removal.status).toBe('fulfilled')
      expect(uploads.map(({ reason }) => reason.code)).toEqual(Array(3).fill('unauthorized'))
    }
    expect(await team.owner.tokens()).toBe(0)
  })

  test('is on record for a restore, as is each history of the project', async () => {
    const team = await startTeam()
    const [device, journal] = [await team.connect('Ada'), journalOf('shop', usage(1))]
    await device.send(journal, 0, 1)
    await device.send(journal, 1)
    const [{ projectId: subject }] = (await clearAll(team)).results
    const details = { name: 'shop', personId: device.person.id, history: identityOf(journal).history }
    expect(await team.sql`select kind, details from decisions where subject = ${subject} order by position`).toEqual([
      { kind: 'project_history_added', details },
      { kind: 'project_cleared', details: {} },
    ])
  })

  test('leaves other projects alone, and says which it did not find, in the order asked', async () => {
    const team = await startTeam()
    const device = await team.connect('Ada')
    await Promise.all([device.send(journalOf('a', usage(1))), device.send(journalOf('b', usage(10)))])
    const [{ id }] = (await team.owner.get('/projects')).projects
    const lastId = 'ffffffff-ffff-4fff-bfff-ffffffffffff'
    const { results } = await team.owner.post('/projects/clear', { projectIds: [lastId, id] })
    expect(results.map(({ result }) => result)).toEqual(['not_found', 'cleared'])
    expect(await projectsOf(team)).toEqual([['b', 'Ada', 10]])
  })

  test('that breaks off has hidden the rows already, and the next start removes them', async () => {
    const team = await startTeam()
    await (await team.connect('Ada')).send(journalOf('shop', usage(1)))
    // The database ends the connection halfway through the removal, as a crash would.
    await team.sql`
      create function crash() returns trigger language plpgsql as 'begin perform pg_terminate_backend(pg_backend_pid()); return null; end';
      create trigger crash before delete on usage_sums execute function crash()`.simple()
    expect((await clearAll(team)).results).toMatchObject([{ result: 'hidden' }])
    expect(await team.owner.tokens()).toBe(0)
    expect(await storedRows(team)).toEqual([0, 1, 1, 0])

    await team.sql`drop trigger crash on usage_sums`
    await startTeam({ databaseUrl: team.databaseUrl })
    await expect.poll(() => storedRows(team)).toEqual([0, 0, 0, 0])
  })

  test('during uploads keeps nothing from before it', async () => {
    const team = await startTeam()
    const [device, journal] = [
      await team.connect('Ada'),
      journalOf('shop', ...Array.from({ length: 30 }, () => usage(1))),
    ]
    await device.send(journal, 0, 2)
    const uploading = (async () => {
      for (let line = 2; line <= 30; line++) await device.send(journal, line, line + 1)
    })()
    await Promise.all([uploading, clearAll(team)])
    expect([await team.owner.tokens(), await storedRows(team)]).toEqual([0, [0, 0, 0, 0]])
  })
})
