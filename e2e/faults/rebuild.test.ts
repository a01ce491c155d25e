import { expect, test } from 'vitest'
import { call, journalOf, uploadOf, usage } from '../usage/team.ts'
import { eventually, patient, record, sized } from './support/form.ts'
import { onPrivateDatabase, serveTeam } from './support/team-server.ts'

const rowsInProject = 4000

test('kill -9 of the server or PostgreSQL during a rebuild of the sums', patient, async ({ task }) => {
  const team = await serveTeam({ DATABASE_URL: '' })
  const inDatabase = (work) => eventually(() => onPrivateDatabase(team.server.env.PLANHOUSE_HOME, work))
  const [projects, rounds] = [sized(2, 6), sized(2, 12)]
  for (let project = 0; project < projects; project++) {
    const journal = journalOf(`shop-${project}`, ...Array.from({ length: rowsInProject }, () => usage(1)))
    await call(`${team.url}/api/collector/uploads`, { authorization: `Bearer ${team.deviceToken}` }, uploadOf(journal))
  }

  for (let round = 0; round < rounds; round++) {
    const isOfServer = round % 2 === 0
    await onPrivateDatabase(team.server.env.PLANHOUSE_HOME, async (sql) => {
      // Only a rebuild mends these doubled sums. Its last write is to the Project, and waits for the lock taken here.
      await sql`select pg_advisory_lock(1)`
      await sql.unsafe(holdRebuilds).simple()
      await sql`with doubled as (update usage_sums set tokens = 2 * tokens) update projects set sums_version = 'older'`
      const { pid } = await eventually(async () => {
        const waiting = await sql`select pid from pg_locks where locktype = 'advisory' and objid = 1 and not granted`
        expect(waiting).toHaveLength(1)
        return waiting[0]
      })
      const sums = await sql`select sum(tokens) as tokens from usage_sums group by generation`
      expect(sums.map(({ tokens }) => tokens)).toEqual(Array(projects).fill(2 * rowsInProject))
      if (isOfServer) await team.server.stop('SIGKILL')
      else process.kill(pid, 'SIGKILL')
    })
    if (isOfServer) await team.startAgain()

    const { total } = await eventually(() => team.owner.report())
    expect(total.totals.tokens).toEqual({ value: projects * rowsInProject, exclusions: 0 })
    const stored = await inDatabase((sql) => sql`select rows from projects`)
    expect(stored.map(({ rows }) => rows)).toEqual(Array(projects).fill(rowsInProject + 1))
  }
  record(task, { kills: rounds, 'rows summed again': rounds * projects * rowsInProject })
})

const holdRebuilds = `
  create or replace function hold() returns trigger language plpgsql as
    'begin perform pg_advisory_xact_lock_shared(1); return new; end';
  create or replace trigger hold before update on projects for each row
    when (old.sums_version = 'older' and new.sums_version <> 'older') execute function hold()`
