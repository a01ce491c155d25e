import { randomBytes } from 'node:crypto'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { addDays } from '../../protocol/usage/dates.ts'
import { atEnd } from '../support/cleanup.ts'
import { arbitraryLines, zones } from './arbitrary-journal.ts'
import { expectReport, fixture, withLooseCosts, withoutSpend } from './fixtures.ts'
import { referenceSummary } from './reference.ts'
import { journalOf, row, startTeam, statusOf, uploadOf, usage } from './team.ts'

const period = { start: '2026-10-28', end: '2026-11-06' }

describe.each(['journal', 'journal-cleared'])('the sample %s', (name) => {
  const { journals, expected } = fixture(name)

  test.each([1, 1000])('gives its expected report in both zones, sent %i lines at a time', async (step) => {
    const team = await startTeam()
    const device = await team.connect('Ada')
    for (const journal of journals) {
      const { length } = journal.lines
      for (let line = 0; line < length; line += step) await device.send(journal, line, Math.min(line + step, length))
    }
    await device.status(journals.map((journal) => statusOf(journal, { tornTail: journal.tornTail, isReadToEnd: true })))
    expect(Object.keys(expected)).toEqual(['UTC', 'America/Los_Angeles'])
    for (const tz in expected) expectReport(await team.owner.report({ ...period, tz }), expected[tz])
  })

  test('gives the same by the reference computation', () => {
    for (const tz in expected) {
      for (const journal of journals) {
        const { unfinished, ...figures } = referenceSummary(journal, { ...period, tz }, '2026-11-10T12:00:00Z')
        expect(figures).toEqual(withLooseCosts(expected[tz].projects[journal.folder]))
      }
    }
  })
})

const team = await startTeam({ stopAt: atEnd })
const devices = [await team.connect('Ada'), await team.connect('Ada'), await team.connect('Ada')]

/** The lines as a journal that the server has never seen. */
function fresh(lines) {
  const cwdHash = randomBytes(32).toString('hex')
  return { name: cwdHash, lines: lines.map((line) => (typeof line === 'string' ? line : { ...line, cwdHash })) }
}

const cases = fc.constantFrom(...zones).chain((zone) =>
  fc.record({
    lines: arbitraryLines(zone),
    cuts: fc.array(fc.nat(90), { maxLength: 12 }),
    query: fc.tuple(fc.integer({ min: -4, max: 2 }), fc.integer({ min: 1, max: 8 })).map(([offset, days]) => ({
      tz: zone.tz,
      start: addDays(zone.around, offset),
      end: addDays(zone.around, offset + days),
    })),
  }),
)

function stretchesOf({ lines }, cuts) {
  const ends = [...new Set([...cuts.map((cut) => cut % lines.length), lines.length])].sort((a, b) => a - b)
  return ends.map((end, index) => [ends[index - 1] ?? 0, end])
}

async function expectReference(journal, query, senders = [devices[0]]) {
  await Promise.all(senders.map((device) => device.status([statusOf(journal, { isReadToEnd: true })])))
  const report = await team.owner.report({ ...query, project: journal.name })
  expect(Object.keys(report.projects)).toHaveLength(1)
  expect(withoutSpend(report.total)).toEqual(
    withLooseCosts(referenceSummary(journal, query, new Date(team.time).toISOString())),
  )
  const { spend, totals, unfinished } = report.total
  expect(spend.reportedUsd).toBeCloseTo(totals.reportedCostUsd.value + unfinished.reportedCostUsd, 9)
  const runs = await team.owner.get(`/runs?${new URLSearchParams({ ...query, project: journal.name })}`)
  expect(runs.reduce((sum, run) => sum + run.spendUsd, 0)).toBeCloseTo(spend.usd, 9)
  return report.total
}

const check = (numRuns, ...property) => fc.assert(fc.asyncProperty(...property), { numRuns, endOnFailure: true })

test('however a journal is cut into uploads, the report is that of the reference, in any zone', () =>
  check(100, cases, async ({ lines, cuts, query }) => {
    const journal = fresh(lines)
    for (const stretch of stretchesOf(journal, cuts)) await devices[0].send(journal, ...stretch)
    await expectReference(journal, query)
  }))

test('copies on three laptops, sent at once, with repeats and a lost collector state, count once', () =>
  check(25, cases, async ({ lines, cuts, query }) => {
    const journal = fresh(lines)
    await Promise.all(
      devices.map(async (device, number) => {
        const stretches = stretchesOf(
          journal,
          cuts.map((cut) => cut + 7 * number),
        )
        for (const stretch of [...stretches.slice(0, number + 1), ...stretches]) {
          await Promise.all([device.send(journal, ...stretch), device.send(journal, ...stretch)])
        }
      }),
    )
    await expectReference(journal, query, devices)
  }))

test('the order in which rows arrive changes not even the last digit of a cost', () =>
  check(40, cases, fc.array(fc.nat(5), { minLength: 91, maxLength: 91 }), async ({ lines, query }, turns) => {
    // Of two rows with one id the first to arrive wins, so here each has its own.
    const distinct = lines.map((line, index) => (line.v === 2 ? { ...line, eventId: `event${index}` } : line))
    const [inOrder, shuffled] = [fresh(distinct), fresh(distinct)]
    await devices[0].send(inOrder)
    for (let turn = 0; turn <= 5; turn++) {
      await devices[0].upload(uploadOf(shuffled, 0, lines.length, (line) => turns[line - 1] === turn))
    }
    expect(JSON.stringify(await expectReference(shuffled, query))).toBe(
      JSON.stringify(await expectReference(inOrder, query)),
    )
  }))

test('a finish that comes thousands of rows later brings in all the usage of its execution', async () => {
  const own = { executionId: 'long', recorderId: 'long' }
  const calls = Array.from({ length: 4000 }, (_, index) => usage(1, index % 2 ? own : {}))
  const finish = row('execution_finished', { ...own, outcome: 'succeeded', ts: '2026-11-03T00:00:00.000Z' })
  const journal = journalOf('long', row('execution_started', own), ...calls, finish)
  await devices[0].send(journal, 0, 4002)
  const before = (await team.owner.report({ project: 'long' })).total
  expect(before).toMatchObject({ totals: { tokens: { value: 2000, exclusions: 2000 } }, unfinished: { tokens: 2000 } })
  await devices[0].send(journal, 4002)
  const after = (await team.owner.report({ project: 'long' })).total
  expect(after).toMatchObject({ totals: { tokens: { value: 4000, exclusions: 0 } }, unfinished: { tokens: 0 } })
  expect(after.coverage.gapDays.incomplete).toBeUndefined()
})

test('a late finish does not bring in a detail row whose total belongs to another execution', async () => {
  const turn = { recorderId: 'shared', turnId: 'turn' }
  const journal = journalOf(
    'chained',
    row('execution_started', { executionId: 'first' }),
    usage(1, { ...turn, executionId: 'first', aggregationBasis: 'alternative' }),
    usage(10, { ...turn, executionId: 'second', aggregationBasis: 'turn' }),
    row('execution_finished', { executionId: 'first', outcome: 'succeeded' }),
  )
  await devices[0].send(journal, 0, 4)
  await devices[0].send(journal, 4)
  const { totals } = (await team.owner.report({ project: 'chained' })).total
  expect(totals.tokens).toEqual({ value: 10, exclusions: 0 })
})

test('groups that go on through many uploads, in any order, give the report of the reference', () =>
  check(12, cases, fc.array(fc.nat(44), { minLength: 91, maxLength: 91 }), async ({ lines, query }, turns) => {
    const own = (index) => ({ eventId: `event${index}`, recorderId: 'one' })
    const journal = fresh(lines.map((line, index) => (line.v === 2 ? { ...line, ...own(index) } : line)))
    // These rows begin each execution in earlier uploads.
    const filler = (index) => usage(0, { ...own(1000 + index), executionId: `execution${(index % 6) + 1}` })
    journal.lines.push(...fresh(Array.from({ length: 72 }, (_, index) => filler(index))).lines)
    const send = (isSent) => devices[0].upload(uploadOf(journal, 0, journal.lines.length, isSent))
    for (let block = 0; block < 12; block++) await send((line) => Math.floor((line - lines.length - 1) / 6) === block)
    for (const turn of new Set(turns.toSorted())) await send((line) => line <= lines.length && turns[line - 1] === turn)
    await expectReference(journal, query)
  }))

test('any number of names is kept, and a late finish still moves them all', async () => {
  const own = { executionId: 'names', recorderId: 'names' }
  const calls = Array.from({ length: 5100 }, (_, index) => usage(1, { ...own, model: `model${index}` }))
  const finish = row('execution_finished', { ...own, outcome: 'succeeded' })
  const journal = journalOf('names', row('execution_started', own), ...calls, finish)
  for (const stretch of stretchesOf(journal, [3000, calls.length + 2])) await devices[0].send(journal, ...stretch)
  const { totals, models } = (await team.owner.report({ project: 'names' })).total
  expect(totals.tokens).toEqual({ value: calls.length, exclusions: 0 })
  expect(Object.values(models).map(({ tokens }) => tokens.value)).toEqual(Array(calls.length).fill(1))
})

test('the sums are ordinary rows that SQL can add up by time, project, person, source, model and run', async () => {
  const spent = (tokens, executionId, extra) =>
    usage(tokens, { executionId, provider: 'vertex', model: 'opus[1m]', costAmount: 0.1, ...extra })
  const session = { managedSessionId: 'session' }
  const lines = [spent(1, 'a', session), spent(2, 'b', session), spent(4, 'c', { ts: '2026-11-01T12:29:59.999Z' })]
  await devices[2].send(journalOf('readable', ...lines))
  expect(
    await team.sql`
      select at, people.name as person, source, model, run, tokens, reported_cost_usd::text as usd
      from usage_sums join projects using (generation) join people on people.id = person_id
      where projects.name = 'readable' order by at`,
  ).toEqual(
    [
      { at: new Date('2026-11-01T12:00Z'), run: 'session', tokens: 3, usd: '0.200000000000' },
      { at: new Date('2026-11-01T12:15Z'), run: 'c', tokens: 4, usd: '0.100000000000' },
    ].map((sum) => ({ ...sum, person: 'Ada', source: 'wld', model: 'vertex/opus[1m]' })),
  )
})

test.each(['first', 'last'])('deep in a long execution, a row meets its partner that came %s', async (order) => {
  const own = { executionId: 'deep', recorderId: 'deep' }
  const tell = (aggregationBasis, turnId, sourceId) => usage(10, { ...own, aggregationBasis, turnId, sourceId })
  const call = { ...own, callId: 'call', toolName: 'bash', outcome: 'error' }
  const pairs = [
    row('tool_call_started', call),
    row('tool_call_finished', call),
    tell('request', 'a', 'same'),
    tell('request', 'b', 'same'),
    tell('alternative', 'c', 'msg_1'),
    tell('turn', 'c', 'total'),
    tell('alternative', 'd', 'msg_2'),
    tell('alternative', 'd', 'claude_model_0'),
  ]
  const before = Array.from({ length: 20 }, () => usage(1, own))
  const journal = journalOf(`deep-${order}`, ...fresh([...before, ...pairs]).lines)
  const lines = journal.lines.map((_, index) => index + 1)
  const late = lines.splice(-pairs.length)
  for (const line of [...lines, ...(order === 'first' ? late : late.reverse())]) {
    await devices[0].upload(uploadOf(journal, 0, journal.lines.length, (it) => it === line))
  }
  const { totals } = await expectReference(journal, { ...period, tz: 'UTC' })
  expect(totals.tokens.value).toBe(50)
})
