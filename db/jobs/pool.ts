// graphile-worker expects a pool of the `pg` driver. This gives it one connection of our own driver in that shape, so
// that the job queue reaches the database exactly as all else does: same hosts, TLS checks and password sources.
import { EventEmitter } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { RunnerOptions } from 'graphile-worker'
import { connect, type DatabaseAddress } from '../connection.ts'

export interface JobPool {
  pgPool: NonNullable<RunnerOptions['pgPool']>
  /** Returns the name of the schema for the queue's tables, which it makes if need be. */
  prepareSchema(): Promise<string>
  close(): Promise<void>
}

type Query = { text: string; name?: string; values?: never[] }

// The queue does not wait for the queries that record how a job ended, so a failure of one would end the process.
// They are safe to repeat, and are repeated until the database takes them. The queue's batching options would catch
// that failure too, but then stop the queue and leave the job locked. A test fails if these names change.
const recordsOutcome = /^(complete|fail)_job/
const retryAfterMs = 1000

export function openJobPool(address: DatabaseAddress, stopping: AbortSignal): JobPool {
  // The queue passes JSON as text, and reads columns by their own names.
  const json = { to: 114, from: [114, 3802], serialize: String, parse: JSON.parse }
  const sql = connect(address, { max: 1, transform: {}, types: { json } as never })
  const query = async (given: string | Query, parameters?: Query['values']): Promise<object> => {
    const { text, name = '', values = parameters }: Query = typeof given === 'string' ? { text: given } : given
    for (;;) {
      try {
        return { rows: await sql.unsafe(text, values, { prepare: values !== undefined }) }
      } catch (error) {
        // A queue that is stopping cannot cope with a failed query. Finding no rows lets it end.
        if (stopping.aborted) return { rows: [] }
        if (!recordsOutcome.test(name)) throw error
      }
      await sleep(retryAfterMs)
    }
  }
  // One connection is enough, because the queue's only transactions are its migrations, which run before all else.
  // It hears no notifications, so the queue finds jobs by polling.
  const client = Object.assign(new EventEmitter(), { query, release() {} })
  const pool = Object.assign(new EventEmitter(), {
    query,
    async connect(callback?: (error: undefined, connected: typeof client, release: () => void) => void) {
      queueMicrotask(() => callback?.(undefined, client, client.release))
      return client
    },
  })
  // The queue warns unless somebody listens to these, which this pool never emits.
  pool.on('error', () => {}).on('connect', () => {})

  async function prepareSchema(): Promise<string> {
    return sql.begin(async (tx) => {
      await tx`select pg_advisory_xact_lock(hashtext('planhouse job queue'))`
      const [{ own, mayCreate }] = await tx<[{ own: string; mayCreate: boolean }]>`
        select current_schema() as own, has_database_privilege(current_database(), 'create') as "mayCreate"`
      // A user who may not make a schema gets the queue's tables beside Planhouse's.
      const schema = mayCreate ? `${own === 'public' ? 'planhouse' : own}_jobs` : own
      if (mayCreate) await tx`create schema if not exists ${tx(schema)}`
      // With this table in place, the queue does not try to make the schema itself.
      await tx`
        create table if not exists ${tx(schema)}.migrations (
          id int primary key, ts timestamptz default now() not null, breaking boolean not null default false
        )`
      return schema
    })
  }
  return { pgPool: pool as never, prepareSchema, close: () => sql.end({ timeout: 1 }) }
}
