import type { Log, Sql } from '../db/connection.ts'
import type { Policy } from './policy.ts'

/** What the rules about Plans work with. */
export interface Context {
  sql: Sql
  log: Log
  policy(): Policy
  now(): Date
}
