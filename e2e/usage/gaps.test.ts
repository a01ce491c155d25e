import { expect, test } from 'vitest'
import { dayMs } from '../../protocol/usage/dates.ts'
import { journalOf, startTeam, statusOf, usage } from './team.ts'

// The team's clock starts at noon on 10 November.
const period = { start: '2026-11-05', end: '2026-11-14' }

async function givenIdleProject(...rows) {
  const team = await startTeam()
  const [laptop, journal] = [await team.connect('Ada'), journalOf('shop', usage(1), ...rows)]
  await laptop.send(journal)
  const reportIn = () => laptop.status([statusOf(journal, { isReadToEnd: true })])
  await reportIn()
  const missing = async () => {
    const { total, silentLaptops } = await team.owner.report(period)
    const days = total.daily.filter(({ gaps }) => gaps.includes('not_yet_collected'))
    return [days[0]?.date, silentLaptops.map(({ person, readToEndAt }) => `${person.name} ${readToEndAt}`)]
  }
  return { team, laptop, reportIn, missing }
}

test('an idle project is known up to its last reading, and a laptop that falls silent is named', async () => {
  const { team, reportIn, missing } = await givenIdleProject()
  expect(await missing()).toEqual(['2026-11-10', []])
  expect((await team.owner.report(period)).total.daily[0]).toMatchObject({ tokens: 0, gaps: [] })
  team.time += 4 * dayMs
  expect(await missing()).toEqual(['2026-11-10', ['Ada 2026-11-10T12:00:00.000Z']])
  await reportIn()
  expect(await missing()).toEqual([undefined, []])
})

test('a row dated 2036 hides no gap', async () => {
  const { team, missing } = await givenIdleProject(usage(1, { ts: '2036-01-01T00:00:00.000Z' }))
  team.time += 4 * dayMs
  expect((await missing())[0]).toBe('2026-11-10')
})

test.each([
  ['a deselected project', ({ laptop }) => laptop.status([])],
  ['a revoked laptop', ({ team, laptop }) => team.owner.post(`/devices/${laptop.device.id}/revoke`)],
])('%s is expected no longer', async (_, end) => {
  const given = await givenIdleProject()
  await end(given)
  given.team.time += 4 * dayMs
  expect(await given.missing()).toEqual([undefined, []])
})
