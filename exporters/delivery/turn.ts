import { setTimeout as sleep } from 'node:timers/promises'
import { isOutage, type Transaction } from '../../db/connection.ts'
import type { Host } from '../host.ts'
import type { Runner } from '../runner/runner.ts'

/** What one send or read-back works with. */
export interface Turn extends Host {
  destinationId: string
  runner: Runner
  signal: AbortSignal
}

/** A sidecar that has not reported on a call by then is taken for lost. */
export function leaseEnd({ now, deadlineMs }: Host): Date {
  return new Date(now().getTime() + deadlineMs + 15_000)
}

/** A call's result exists nowhere else, so it waits out a database that is away. */
export async function record(turn: Turn, write: (tx: Transaction) => Promise<void>): Promise<void> {
  for (;;) {
    try {
      return await turn.sql.begin(write)
    } catch (error) {
      if (!isOutage(error) || turn.signal.aborted) throw error
      await sleep(500)
    }
  }
}
