import type { Logger } from 'pino'
import { watchDisk } from '../db/disk.ts'
import type { Database } from '../db/open.ts'
import { type App, createApp, type SiteOptions } from './app.ts'
import type { Context } from './context.ts'
import type { Outbox } from './destinations/outbox.ts'
import { startJobQueue } from './jobs/queue.ts'
import { listen } from './listener.ts'
import { adoptRetention } from './plans/retention.ts'
import type { Policy } from './policy.ts'
import { keepSumsUpToDate } from './usage/rebuild.ts'

interface ServerOptions extends SiteOptions {
  host: string
  port: number
  policy: Policy
  metricsToken: string | undefined
  /** The home, if the database is the private one in it. */
  databaseHome?: string | undefined
  log: Logger
  outbox: Outbox
  openDatabase(): Promise<Database>
  now(): Date
}

export interface RunningServer {
  store: Context
  routes: App['routes']
  /** Starts the hourly chores now. */
  runChores(): void
  setPolicy(policy: Policy): Promise<void>
  /** Finishes the requests in flight, then stops the database. */
  stop(): Promise<void>
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  let { policy } = options
  const listener = await listen(options.host, options.port, options.log, () => policy.trustedProxies)
  let database: Database | undefined
  const disk = options.databaseHome ? watchDisk(options.databaseHome, options.log, () => database?.sql) : undefined
  const close = async (): Promise<void> => {
    disk?.stop()
    await listener.close()
    await database?.close()
  }
  try {
    database = await options.openDatabase()
    const context: Context = {
      sql: database.sql,
      log: options.log,
      now: options.now,
      outbox: options.outbox,
      policy: () => policy,
      isDiskFull: () => disk?.isFull() ?? false,
    }
    await adoptRetention(context)
    const { metricsToken, version } = options
    const metrics = metricsToken
      ? (await import('./metrics/metrics.ts')).createMetrics(context, metricsToken, version)
      : undefined
    const app = createApp(context, options, metrics)
    listener.serve(app)
    const stopSumming = keepSumsUpToDate(context)
    const jobs = startJobQueue(context, database, options.publicUrl)
    context.onIngested = (rows) => {
      metrics?.countIngested(rows)
      jobs.expectNotices()
    }
    return {
      store: context,
      routes: app.routes,
      runChores: jobs.runChores,
      async setPolicy(next) {
        policy = next
        await adoptRetention(context)
      },
      async stop() {
        await Promise.all([stopSumming(), jobs.stop()])
        await close()
      },
    }
  } catch (error) {
    await close()
    throw error
  }
}
