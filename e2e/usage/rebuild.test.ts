// Changes a rule under a running server, as an upgrade would.
import { beforeEach, expect, test, vi } from 'vitest'
import { tryLockSums } from '../../db/usage/projects.ts'
import { journalOf, row, startTeam, uploadOf, usage } from './team.ts'

const rules = vi.hoisted(() => ({ version: 'old', onRow: () => {} }))

vi.mock('../../server/usage/rules/version.ts', () => ({
  get sumsVersion() {
    return rules.version
  },
}))

vi.mock('../../server/usage/rules/measures.ts', async (importOriginal) => {
  const original = await importOriginal()
  const measureUsage = (row) => {
    rules.onRow(row)
    return original.measureUsage(rules.version === 'old' ? row : { ...row, inputTokens: row.inputTokens * 2 })
  }
  return { ...original, measureUsage }
})

beforeEach(() => void Object.assign(rules, { version: 'old', onRow: () => {} }))

const storedTokens = async ({ sql }) => (await sql`select coalesce(sum(tokens), 0) as tokens from usage_sums`)[0].tokens

async function givenUsage(...rows) {
  const team = await startTeam()
  const [laptop, journal] = [await team.connect('Ada'), journalOf('shop', ...rows)]
  const { length } = journal.lines
  for (let line = 0; line < length; line += 5000) await laptop.send(journal, line, Math.min(line + 5000, length))
  const append = (...more) => laptop.send(journal, journal.lines.push(...more) - more.length)
  return { team, laptop, append }
}

test('old days follow a changed rule, and a late row subtracts nothing by the wrong one', async () => {
  const own = { executionId: 'open', recorderId: 'open' }
  const { team, append } = await givenUsage(usage(1), '{damaged', row('execution_started', own), usage(10, own))
  const before = await team.owner.report()
  expect([before.total.totals.tokens.value, before.total.unfinished.tokens]).toEqual([1, 10])

  rules.version = 'new'
  await append(row('execution_finished', { ...own, outcome: 'succeeded' }))
  const { total } = await team.owner.report()
  expect([total.totals.tokens, total.unfinished.tokens]).toEqual([{ value: 22, exclusions: 0 }, 0])
  expect(total.daily.find(({ date }) => date === '2026-11-01').knownTokens).toBe(22)
  expect(total.coverage.damagedLines).toBe(1)
  expect((await team.owner.get('/projects')).projects).toMatchObject([{ rows: 5 }])
})

test('a server that starts with other rules rebuilds in the background, beside one that is asked for reports', async () => {
  const { team, append } = await givenUsage(...Array.from({ length: 6000 }, () => usage(1)))
  rules.version = 'new'
  const second = await startTeam({ databaseUrl: team.databaseUrl })
  const [tokens] = await Promise.all([
    team.owner.tokens({ end: '2026-11-02' }),
    append(usage(5, { ts: '2026-11-05T00:00:00.000Z' })),
  ])
  expect([tokens, await second.owner.tokens()]).toEqual([12_000, 12_010])

  rules.version = 'old'
  await startTeam({ databaseUrl: team.databaseUrl })
  await expect.poll(() => storedTokens(team)).toBe(6005)
})

test('a rebuild that breaks off half-way leaves the old sums whole, and the next one finishes', async () => {
  const { team } = await givenUsage(...Array.from({ length: 6000 }, () => usage(1)))
  rules.version = 'new'
  rules.onRow = ({ line }) => {
    if (line > 5900) throw Object.assign(new Error('The connection broke'), { code: 'ECONNRESET' })
  }
  await expect(team.owner.report()).rejects.toMatchObject({ code: 'unavailable' })
  expect(await storedTokens(team)).toBe(6000)
  rules.onRow = () => {}
  expect(await team.owner.tokens()).toBe(12_000)
})

test('while another server rebuilds, uploads are taken, and a report waits for it unless told how long', async () => {
  const { team, append } = await givenUsage(usage(1))
  const { report } = await team.sql.begin(async (tx) => {
    const [project] = await tx`select id, generation from projects`
    await expect.poll(() => tryLockSums(tx, project)).not.toBe('busy')
    expect(await append(usage(10))).toMatchObject({ added: 1 })
    const report = team.owner.tokens()
    await expect(team.owner.report({ wait: 0.1 })).rejects.toThrow('with 1 project to go')
    return { report }
  })
  expect(await report).toBe(11)
})

test('a clear during a rebuild leaves nothing behind', async () => {
  const { team } = await givenUsage(...Array.from({ length: 11_000 }, () => usage(1)))
  const [{ id }] = (await team.owner.get('/projects')).projects
  let clearing = null
  rules.version = 'new'
  rules.onRow = () => {
    clearing ??= team.owner.post('/projects/clear', { projectIds: [id] })
  }
  await team.owner.report()
  expect(await clearing).toMatchObject({ results: [{ result: 'cleared' }] })
  expect(await team.sql`select from usage_sums union all select from usage_groups`).toHaveLength(0)
  expect((await team.owner.get('/projects')).projects).toMatchObject([{ rows: 0 }])
})

test('the rows of a very long execution are read a few times each, and not once for every upload', async () => {
  const own = { executionId: 'long', recorderId: 'long' }
  const calls = Array.from({ length: 20_000 }, () => usage(1, own))
  const journal = journalOf('long', row('execution_started', own), ...calls)
  const team = await startTeam()
  const laptop = await team.connect('Ada')
  let reads = 0
  rules.onRow = () => reads++
  for (let line = 0; line < 20_000; line += 1000) await laptop.upload(uploadOf(journal, line, line + 1000))
  await laptop.send(journal, 20_000)
  expect((await team.owner.report()).total.unfinished.tokens).toBe(20_000)
  // Reading all earlier rows twice for each upload would take 420,000.
  expect(reads).toBeLessThan(280_000)
})
