import { expect, test } from 'vitest'
import { givenTeam } from '../collector/team.ts'
import { createDatabase } from '../support/database.ts'
import { createLaptop } from '../support/processes.ts'
import { call, journalOf, startTeam, usage } from '../usage/team.ts'

const period = 'start=2026-10-28&end=2026-11-20&tz=UTC'
const reportBy = ({ url }, { token }) =>
  call(`${url}/api/reports/usage?${period}`, { authorization: `Bearer ${token}` })
const tokensIn = (report) => report.total.totals.tokens.value

async function givenTwoPeople() {
  const team = await startTeam()
  const [ada, ben] = [await team.connect('Ada'), await team.connect('Benedict')]
  await ada.send(journalOf('shopfront', usage(1000)))
  await ben.send(journalOf('skunkworks', usage(50_000)))
  await ben.status()
  return { team, ada, ben }
}

test('a member sees their own usage, and no trace of anyone else', async () => {
  const { team, ben } = await givenTwoPeople()
  const member = await team.signIn('person', 'Ada')
  const report = await member.report()
  expect([tokensIn(report), report.unselectedProjects]).toEqual([1000, 0])
  const csv = await fetch(`${team.url}/api/console/report?${period}&format=csv`, member).then((reply) => reply.text())
  expect(csv).toContain('shopfront')
  const seen = JSON.stringify([report, csv, await member.get('/projects')])
  expect(seen).not.toMatch(new RegExp(`Benedict|skunkworks|${ben.person.id}|${ben.device.id}`))
  for (const filter of [{ person: 'Benedict' }, { person: ben.person.id }, { project: 'skunkworks' }]) {
    await expect(member.report(filter)).rejects.toMatchObject({ code: 'not_found' })
  }
})

test("a laptop reads only its person's usage, even an owner's; a token reads what its person may", async () => {
  const { team, ada } = await givenTwoPeople()
  const [teams, own] = [await team.reportToken(), await team.reportToken(ada.person.id)]
  const read = () =>
    Promise.all([teams, own, ada].map((holder) => reportBy(team, holder).then(tokensIn, (it) => it.code)))
  expect(await read()).toEqual([51_000, 1000, 1000])
  await team.owner.post(`/people/${ada.person.id}/role`, { role: 'owner' })
  expect(await read()).toEqual([51_000, 51_000, 1000])
  await team.owner.post(`/people/${ada.person.id}/remove`, { keepHistory: true })
  expect(await read()).toEqual([51_000, 'unauthorized', 'unauthorized'])
  team.time += 3_600_000
  expect(await read()).toEqual(['unauthorized', 'unauthorized', 'unauthorized'])
})

test('a laptop asks its server, unless the database that it has holds usage', async () => {
  const { server, connectLaptop } = await givenTeam()
  const laptop = await connectLaptop()
  laptop.journalWith(1000)
  await laptop.json('collect', '--once', '--all')
  const reportWith = async (DATABASE_URL) => {
    const shell = createLaptop({ PLANHOUSE_HOME: laptop.env.PLANHOUSE_HOME, DATABASE_URL })
    return (await shell.run('report', '--month', '2026-10')).stdout
  }
  const url = await createDatabase()
  expect(await reportWith(url)).toMatch(/^Your usage.*1,000/s)
  // The report left that database alone. This command makes an empty Planhouse of it.
  expect((await createLaptop({ DATABASE_URL: url }).run('people', 'list')).stderr).toContain('empty database was made')
  expect(await reportWith(url)).toMatch(/^Your usage.*1,000/s)
  expect(await reportWith(server.env.DATABASE_URL)).toMatch(/^Usage.*1,000/s)
})

test('tokens are made, listed and revoked by command, and must expire', async () => {
  const { owner, server } = await givenTeam()
  expect((await owner.run('tokens', 'create', 'Grafana', '--expires', 'never')).stderr).toContain('must expire')
  const made = await owner.json('tokens', 'create', 'Grafana')
  await reportBy(server, made)
  const listed = await owner.json('tokens', 'list')
  expect(listed).toMatchObject([{ name: 'Grafana', lastUsedAt: expect.any(String) }])
  expect(JSON.stringify(listed)).not.toContain(made.token)
  await owner.json('tokens', 'revoke', 'grafana')
  await expect(reportBy(server, made)).rejects.toMatchObject({ code: 'unauthorized' })
})
