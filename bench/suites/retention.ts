import { setTimeout as sleep } from 'node:timers/promises'
import { insertSpaces } from '../plans/many-spaces.ts'
import { createSpace, send } from '../plans/spaces.ts'
import { percentile, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { startServer } from '../support/server.ts'

export async function run(): Promise<Row[]> {
  const [tenth, large] = [await expire(10_000), await expire(100_000)]
  const scaling = (work: string, step: 'adopting' | 'sweeping'): Row => ({
    work,
    result: { value: large[step], unit: 'ms' },
    yardstick: { name: '10,000 spaces', value: tenth[step] },
    target: { atMost: 12.5 },
  })
  return [
    scaling('Restart with retention newly on, for 100,000 spaces', 'adopting'),
    scaling('Sweep 100,000 expired spaces', 'sweeping'),
    {
      work: 'Get a space during that sweep, 99th percentile',
      result: { value: percentile(large.waits, 99), unit: 'ms' },
      target: { atMost: 100 },
    },
  ]
}

async function expire(count: number): Promise<{ adopting: number; sweeping: number; waits: number[] }> {
  const first = await startServer()
  await first.withSql((sql) => insertSpaces(sql, count))
  await first.stop()

  const env = { ...first.env, PLANHOUSE_RETENTION_DAYS: '30' }
  const start = performance.now()
  const second = await startServer(env)
  const adopting = performance.now() - start
  await second.withSql((sql) => sql`update spaces set retained_until = now()`)
  const kept = await createSpace(second.url)
  await second.stop()

  const { url, withSql, stop } = await startServer(env)
  const waits: number[] = []
  const sweeping = await withSql((sql) =>
    time(async () => {
      // Counting the spaces would take longer than a step of the sweep.
      while ((await sql`select from plan_storage where bytes > 100000`).length > 0) {
        waits.push(await time(() => send(url, kept)))
        await sleep(10)
      }
    }),
  )
  await stop()
  return { adopting, sweeping, waits }
}
