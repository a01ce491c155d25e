import fc from 'fast-check'
import { expect, test } from 'vitest'
import { givenLangfuse } from '../langfuse/given.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { numbered, range, startLiveWorld } from './given.ts'

const weather = fc.constantFrom('calm', 'refusal', 'rateLimited', 'serverError', 'reset', 'hang', 'kill')
const storms = fc.array(fc.record({ event: weather, afterStoring: fc.boolean() }), { minLength: 16, maxLength: 16 })
const everyEvent = ['refusal', 'rateLimited', 'serverError', 'reset', 'hang', 'kill']

test('in a storm no span arrives twice, and each item is there or shown as pending, unconfirmed or rejected', async () => {
  const world = await startLiveWorld()
  const langfuse = await givenLangfuse({ lagMs: 0 })
  const machine = createLaptop({ DATABASE_URL: world.databaseUrl, TMPDIR: tempFolder() })
  const startSidecars = () => range(2).map(() => machine.start('exporters', 'run'))
  let sidecars = startSidecars()
  await expect.poll(async () => (await world.owner.get('/exporters')).hasSidecar).toBe(true)
  const project = await world.project()
  const { id, credentials } = langfuse.project
  const address = { endpoint: langfuse.url, externalProject: id, credentials }
  const { status, post } = await world.destination('langfuse', [project], address)

  // Stands in for the passing of time: every wait ends, and with `isLost`, so does the patience with a killed sidecar.
  const endWaits = async (isLost) => {
    if (isLost) await world.sql`update export_outbox set due_at = '2000-01-01' where state = 'sending'`
    await post('resume')
  }
  const restart = async () => {
    await Promise.all(sidecars.map((sidecar) => sidecar.stop('SIGKILL')))
    await endWaits(true)
    sidecars = startSidecars()
  }
  const until = (isReached) =>
    expect
      .poll(
        async () => {
          const now = await status()
          if (now.problem && !now.isInFlight) await endWaits()
          return isReached(now)
        },
        { timeout: 60_000 },
      )
      .toBe(true)
  const drained = () => until(({ pending }) => pending === 0)

  let total = 0
  const [storm] = fc.sample(storms, 1)
  for (const { event, afterStoring } of [...everyEvent.map((it) => ({ event: it, afterStoring: true })), ...storm]) {
    let hasStruck = false
    if (event === 'refusal') await langfuse.close()
    // An empty send is a probe.
    langfuse.chooseFault = ({ kind, body }) => {
      if (kind !== 'send' || body.length < 100 || hasStruck) return undefined
      hasStruck = true
      if (event === 'calm' || event === 'refusal') return undefined
      return { answer: event === 'kill' ? 'hang' : event, afterStoring: afterStoring && event !== 'rateLimited' }
    }
    await project.add(...numbered(40, total + 1))
    total += 40
    if (event === 'refusal') {
      await expect.poll(async () => (await status()).condition).toBe('probing')
      await langfuse.listen()
    }
    await until(() => hasStruck)
    if (event === 'kill') await restart()
    // A proxy gives up on the request.
    if (event === 'hang') await langfuse.close().then(() => langfuse.listen())
  }
  await drained()

  const arrived = langfuse.project.spans.map(({ usageDetails }) => usageDetails.input)
  expect(new Set(arrived).size).toBe(arrived.length)
  const counts = await status()
  expect(counts.accepted + counts.confirmed + counts.unconfirmed + counts.rejected).toBe(total)
  // Rows were added in order, 40 to a block, so the outbox tells which of them are unconfirmed.
  const unsure = await world.sql`
    select 40 * (select count(*) from usage_blocks where id < block and id in (select block from export_outbox)) + unnest(places) + 1 as tokens
    from export_outbox where state in ('unconfirmed', 'rejected', 'refused')`
  const accounted = new Set([...arrived, ...unsure.map(({ tokens }) => tokens)])
  expect(range(total).filter((tokens) => !accounted.has(tokens))).toEqual([])
  expect(arrived.length).toBeLessThan(total)

  // On the owner's word the rest follow, and still none twice.
  await post('resend')
  await until(({ pending, unconfirmed }) => pending + unconfirmed === 0)
  expect(langfuse.project.spans.map(({ usageDetails }) => usageDetails.input).sort((a, b) => a - b)).toEqual(
    range(total),
  )
}, 240_000)
