import type { Log, Sql } from '../db/connection.ts'
import type { Route } from './http/route.ts'
import type { Policy } from './policy.ts'

/** What the rules that commands share with the server work with. */
export interface Store {
  sql: Sql
  now(): Date
}

/** What the rules of a running server work with. */
export interface Context extends Store {
  log: Log
  policy(): Policy
}

/** A route for Planhouse's own collector or console, which the OpenAPI document leaves out. */
export type Endpoint = Pick<Route, 'method' | 'path' | 'handle'>
