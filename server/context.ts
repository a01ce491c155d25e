import type { Log, Sql } from '../db/connection.ts'
import type { Actor } from '../protocol/team/audit.ts'
import type { Outbox } from './destinations/outbox.ts'
import type { Policy } from './policy.ts'

/** What a use case needs, whether the server or a command calls it. */
export interface Store {
  sql: Sql
  now(): Date
  /** Whom the audit list names for a change. Without it, the account that runs this process. */
  actor?: Actor
}

/** What a use case needs if it queues or cancels exports. */
export interface ExportStore extends Store {
  outbox: Outbox
}

/** What a use case needs in a running server. */
export interface Context extends ExportStore {
  log: Log
  policy(): Policy
  /** Whether writes that add data must be refused. */
  isDiskFull(): boolean
  /** Hears how many new rows an upload stored. */
  onIngested?(rows: number): void
}
