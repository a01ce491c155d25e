// The outbox is filled directly. Four items to an entry is the hard case: rows that came a few at a time, all year.
import { medianTime, time } from '../../support/measure.ts'
import type { Row } from '../../support/row.ts'
import { runCommand } from '../../support/server.ts'
import { addDestination, type Bench } from './destination.ts'

const items = 1_000_000

export async function largeOutbox(bench: Bench): Promise<Row[]> {
  const { sql, team } = bench
  const { targetId, status, skipHistory } = await addDestination(bench, 'nothing')
  await skipHistory()
  const [{ id }] = await sql<[{ id: string }]>`select id from projects limit 1`
  await sql`
    insert into export_outbox (
      target_id, project_id, generation, block, places, state, code, queued_at, changed_at, reads, was_sent, is_suspect
    )
    select ${targetId}, id, generation, n, '{0,1,2,3}', case when n % 100 = 0 then 'unconfirmed' else 'confirmed' end,
      'accepted', now(), now() - n * interval '1 minute', 0, true, false
    from projects, generate_series(1, ${items / 4}) as n where id = ${id}`
  await sql`vacuum analyze export_outbox`
  const counted = async (): Promise<number> => status().then(({ confirmed, unconfirmed }) => confirmed + unconfirmed)
  if ((await counted()) !== items) throw new Error('Status does not count the whole outbox')
  const statusMs = await medianTime(9, status)
  const clearMs = await time(() => runCommand(['projects', 'clear', id, '--yes'], team.server.env))
  if ((await counted()) !== 0) throw new Error('The clear left items in the outbox')
  const size = `${items.toLocaleString('en')} items`
  return [
    { work: `Status of ${size}, by HTTP`, result: { value: statusMs, unit: 'ms' }, target: { atMost: 100 } },
    { work: `Clear a Project with ${size} in the outbox, by command`, result: { value: clearMs, unit: 'ms' } },
  ]
}
