import type { Log, Sql } from '../db/connection.ts'
import type { KeyPair } from '../protocol/exporters/sealing.ts'

/** What every part of a sidecar works with. */
export interface Host {
  sql: Sql
  log: Log
  now(): Date
  /** The key is read anew each time, because `exporters rekey` can replace it. */
  readKey(): Promise<KeyPair>
  /** How long a call may take: 30 seconds by the contract. */
  deadlineMs: number
  isInContainer: boolean
}

export const contractDeadlineMs = 30_000
