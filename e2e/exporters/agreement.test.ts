import { randomBytes, randomUUID } from 'node:crypto'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { arbitraryLines, zones } from '../usage/arbitrary-journal.ts'
import { fixture } from '../usage/fixtures.ts'
import { row, statusOf, usage } from '../usage/team.ts'
import { day, hour, startWorld } from './given.ts'

const world = await startWorld()
const readToEnd = (journal, device = world.ada) => device.status([statusOf(journal, { isReadToEnd: true })])

function exportedTokens({ offered }) {
  const tokensOf = ({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, inputCacheBasis }) => [
    inputTokens,
    outputTokens,
    ...(inputCacheBasis === 'excludes_cache' ? [cacheReadTokens, cacheWriteTokens] : []),
  ]
  return offered.flatMap(({ fields }) => tokensOf(fields)).reduce((sum, tokens) => sum + (tokens ?? 0), 0)
}

/** Rows of one execution of Claude CLI, which tells a turn's usage three ways. */
function execution() {
  const ids = {
    recorderId: randomUUID(),
    executionId: randomUUID(),
    turnId: 'turn',
    ts: new Date(world.time).toISOString(),
  }
  return {
    part: (tokens, sourceId = randomUUID()) => usage(tokens, { ...ids, sourceId, aggregationBasis: 'alternative' }),
    total: (tokens) => usage(tokens, { ...ids, sourceId: 'claude_turn_total', aggregationBasis: 'turn' }),
    finish: () => row('execution_finished', { ...ids, outcome: 'succeeded' }),
  }
}

async function given(rows) {
  const project = await world.project(rows)
  const destination = await world.destination('batcher', [project])
  await destination.run()
  return { project, ...destination }
}

test("the sample journals export the report's 42,053 tokens and the 9,900 of unfinished executions", async () => {
  const { journals } = fixture('journal')
  const projects = []
  for (const journal of journals) projects.push(await world.project([], journal))
  await world.ada.status(journals.map((journal) => statusOf(journal, { isReadToEnd: true })))
  const { receiver, run } = await world.destination('batcher', projects)
  await run()
  expect(exportedTokens(receiver)).toBe(42_053 + 9900)
})

test('a total goes, and its parts and its repeat do not', async () => {
  const { part, total, finish } = execution()
  const { project, receiver, run, status } = await given([part(1), part(2)])
  expect(await status()).toMatchObject({ held: 2, pending: 0 })
  await project.add(total(3))
  await run()
  await project.add(total(3), finish())
  await run()
  expect(exportedTokens(receiver)).toBe(3)
  expect(await status()).toMatchObject({ held: 0, lateTotals: 0 })
})

test('parts without a total go as request usage after their finish', async () => {
  const { part, finish } = execution()
  const { project, receiver, run } = await given([part(1), part(2), part(3, 'claude_model_0')])
  expect(receiver.offered).toEqual([])
  await project.add(finish())
  await run()
  const sent = receiver.offered.filter(({ kind }) => kind === 'model_usage').map(({ fields }) => fields)
  expect(sent).toMatchObject([1, 2].map((inputTokens) => ({ inputTokens, aggregationBasis: 'request' })))
})

test('without a finish they go once their laptop has read to the end a day later, and a total after that does not', async () => {
  const { part, total } = execution()
  const { project, receiver, run, status } = await given([part(1), part(2)])
  await run(23 * hour)
  await readToEnd(project.journal)
  await run(day)
  await readToEnd(project.journal, await world.connect('Ada'))
  await run()
  expect(receiver.offered).toEqual([])
  await readToEnd(project.journal)
  await run()
  await project.add(total(3))
  await run()
  expect(receiver.tokens()).toEqual([1, 2])
  expect(await status()).toMatchObject({ lateTotals: 1, held: 0 })
})

test("for any journal in any batches, exported tokens are the report's plus the unfinished, unless a total came late", async () => {
  const zone = zones.find(({ tz }) => tz === 'Europe/Berlin')
  const { receiver, run, post, status } = await world.destination('batcher', [])
  const cuts = fc.oneof(fc.constant([]), fc.array(fc.nat(90), { maxLength: 4 }))
  let compared = 0
  const property = fc.asyncProperty(arbitraryLines(zone), cuts, async (lines, ends) => {
    const cwdHash = randomBytes(32).toString('hex')
    const [first, ...rest] = lines.map((line) => (typeof line === 'string' ? line : { ...line, cwdHash }))
    const project = await world.project([], { name: cwdHash, lines: [first] })
    await post('projects', { approve: [project.id], includeHistory: true })
    const lateBefore = (await status()).lateTotals
    receiver.offered.length = 0
    for (const end of [...ends, rest.length]) {
      await project.add(...rest.splice(0, end))
      await run()
    }
    await readToEnd(project.journal)
    await run()

    expect(new Set(receiver.offered.map((it) => it.observationId)).size).toBe(receiver.offered.length)
    const { lateTotals, held } = await status()
    expect(held).toBe(0)
    if (ends.length > 0 && lateTotals > lateBefore) return
    const { total } = await world.owner.report({ start: '2026-03-01', end: '2026-05-01', project: project.id })
    expect(exportedTokens(receiver)).toBe(total.totals.tokens.value + total.unfinished.tokens)
    compared++
  })
  await fc.assert(property, { numRuns: 40, endOnFailure: true })
  expect(compared).toBeGreaterThan(20)
})
