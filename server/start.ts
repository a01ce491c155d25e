import type { Logger } from 'pino'
import type { Database } from '../db/open.ts'
import { purgeDiscarded } from '../db/usage/clear.ts'
import { createApp, type Site } from './app.ts'
import type { Context, Store } from './context.ts'
import { hourly } from './hourly.ts'
import { listen } from './listener.ts'
import { adoptRetention, sweepHourly } from './plans/retention.ts'
import type { Policy } from './policy.ts'

interface ServerOptions extends Site {
  host: string
  port: number
  policy: Policy
  log: Logger
  openDatabase(): Promise<Database>
  now(): Date
}

export interface RunningServer {
  store: Store
  setPolicy(policy: Policy): Promise<void>
  /** Finishes the requests in flight, then stops the database. */
  stop(): Promise<void>
}

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  let { policy } = options
  const listener = await listen(options.host, options.port, options.log)
  let database: Database | undefined
  const close = async (): Promise<void> => {
    await listener.close()
    await database?.close()
  }
  try {
    database = await options.openDatabase()
    const context: Context = { sql: database.sql, log: options.log, now: options.now, policy: () => policy }
    await adoptRetention(context)
    listener.serve(createApp(context, options))
    const stopSweeping = sweepHourly(context)
    // Finishes the clears that a crash or an outage broke off.
    const stopPurging = hourly(context.log, 'remove cleared rows', (stopping) => purgeDiscarded(context.sql, stopping))
    return {
      store: context,
      async setPolicy(next) {
        policy = next
        await adoptRetention(context)
      },
      async stop() {
        await Promise.all([stopSweeping(), stopPurging()])
        await close()
      },
    }
  } catch (error) {
    await close()
    throw error
  }
}
