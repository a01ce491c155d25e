import { setTimeout as sleep } from 'node:timers/promises'
import { isOutage, type Transaction } from '../../db/connection.ts'
import type { Host } from '../host.ts'
import type { Runner } from '../runner/runner.ts'

/** What one send or read-back works with. */
export interface Job extends Host {
  destinationId: string
  runner: Runner
  signal: AbortSignal
}

/** A sidecar that has not recorded a call's result by this time is presumed dead. */
export function leaseEnd({ now, deadlineMs }: Host): Date {
  return new Date(now().getTime() + deadlineMs + 15_000)
}

/** A call's result exists nowhere else, so this retries the write for as long as the database is away. */
export async function record(job: Job, write: (tx: Transaction) => Promise<void>): Promise<void> {
  for (;;) {
    try {
      return await job.sql.begin(write)
    } catch (error) {
      if (!isOutage(error) || job.signal.aborted) throw error
      await sleep(500)
    }
  }
}
