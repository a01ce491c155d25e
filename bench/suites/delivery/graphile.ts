import { EventEmitter } from 'node:events'
import { dirname } from 'node:path'
import { Logger, makeWorkerUtils, run } from 'graphile-worker'
import type { Sql } from '../../../db/connection.ts'
import { time } from '../../support/measure.ts'
import { waitUntil } from './sidecar.ts'

// The first is what its documentation gives for its own best figure. The best of them counts.
const tunings = [
  { concurrentJobs: 24, queue: 500 },
  { concurrentJobs: 200, queue: 2000 },
  { concurrentJobs: 1000, queue: 5000 },
]

/** Milliseconds for graphile-worker to add and to run so many jobs that do nothing, in this database, with batching on. */
export async function timeGraphile(sql: Sql, jobs: number): Promise<{ addMs: number; runMs: number }> {
  const { path, user, pass, database } = sql.options
  const login = `${user}:${encodeURIComponent(String(pass))}`
  const connectionString = `postgres://${login}@/${database}?host=${encodeURIComponent(dirname(path || ''))}`
  const logger = new Logger(() => () => {})
  const utils = await makeWorkerUtils({ connectionString, logger })
  await utils.migrate()
  const best = { addMs: Number.POSITIVE_INFINITY, runMs: Number.POSITIVE_INFINITY }

  for (const { concurrentJobs, queue } of tunings) {
    await sql`truncate graphile_worker._private_jobs`
    const addMs = await time(async () => {
      for (let added = 0; added < jobs; added += 10_000) {
        const length = Math.min(10_000, jobs - added)
        await utils.addJobs(Array.from({ length }, (_, id) => ({ identifier: 'nothing', payload: { id } })))
      }
    })
    await sql`vacuum analyze graphile_worker._private_jobs`
    let done = 0
    const worker = { concurrentJobs, localQueue: { size: queue }, completeJobBatchDelay: 0, failJobBatchDelay: 0 }
    const runner = await run({
      connectionString,
      logger,
      noHandleSignals: true,
      events: new EventEmitter().setMaxListeners(0),
      taskList: { nothing: () => void done++ },
      preset: { worker: { ...worker, maxPoolSize: 25 } },
    })
    const isEmpty = async (): Promise<boolean> =>
      (await sql`select from graphile_worker._private_jobs limit 1`).length === 0
    const runMs = await time(() => waitUntil(async () => done >= jobs && (await isEmpty())))
    await runner.stop()
    best.addMs = Math.min(best.addMs, addMs)
    best.runMs = Math.min(best.runMs, runMs)
  }
  await utils.release()
  return best
}
