import postgres, { PostgresError } from 'postgres'
import { checkUrl, choosesTls } from './url.ts'

export type Sql = postgres.Sql
export type Transaction = postgres.TransactionSql
export type Queryable = postgres.ISql

/** A URL, or the socket of the private server. */
export type DatabaseAddress = string | { path: string; username: string; password: string; database: string }

/** The part of a logger that the database code needs. */
export type Log = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>

const timeLimitSeconds = 8

// The driver and the queries read times and strings in these forms, whatever the database's defaults are. PgBouncer
// passes all three on.
const formats = { DateStyle: 'ISO, MDY', TimeZone: 'UTC', standard_conforming_strings: 'on' }

// These limits are for connections whose queries have a time limit. Only the database can enforce them.
export const serverSideLimits = {
  // Shorter than `query_timeout`. postgres.js 4 sends a prepared statement once more if it fails while waiting for a
  // table, even if that timeout cancelled it, and the timeout fires only once.
  lock_timeout: 6000,
  // A server that loses its power or its network in mid-transaction would keep its locks for hours.
  idle_in_transaction_session_timeout: 20_000,
  // In the middle of a pipelined batch PostgreSQL counts as active, so there only TCP can notice.
  tcp_keepalives_idle: 10,
  tcp_user_timeout: 20_000,
  tcp_keepalives_interval: 5,
}

export function connect(address: DatabaseAddress, overrides: postgres.Options<never> = {}): Sql {
  const options = {
    max: 8,
    idle_timeout: 60,
    // A database that is down or silent must turn into a 503 within seconds.
    connect_timeout: 3,
    queue_timeout: timeLimitSeconds,
    query_timeout: timeLimitSeconds,
    cancel_timeout: 1,
    backoff: (attempt: number) => Math.min(0.05 * attempt, 0.5),
    fetch_types: false,
    onnotice: () => {},
    transform: { column: { from: postgres.toCamel } },
    // Versions and byte counts stay far below 2^53.
    types: { int8: { to: 20, from: [20], serialize: String, parse: Number } },
    connection: { application_name: 'planhouse', ...formats, ...(overrides.query_timeout !== 0 && serverSideLimits) },
    ...overrides,
  }
  // Spelling out host and TLS keeps a user's PG* variables away from the private server.
  if (typeof address !== 'string') return postgres({ ...options, ...address, host: 'localhost', ssl: false })
  checkUrl(address)
  // The driver's own default is never to try TLS. This is libpq's.
  return postgres(address, choosesTls(address, process.env) ? options : { ssl: 'prefer', ...options })
}

// SQLSTATE classes: connection, read-only standby, left idle, rolled back, out of resources, locked, shutdown, I/O.
// 26000 is for a query that was pipelined behind another, whose Parse of the same statement timed out.
const transientStates = /^(?:08|25006|25P03|26000|40|53|55|57|58)/
const transientCodes = /^(?:E[A-Z_]+|CONNECT(?:ION)?_[A-Z]+|CANCEL_UNANSWERED|QUERY_TIMEOUT|QUEUE_TIMEOUT)$/

/** Whether the database is away or overloaded, so that the same request may work later. */
export function isOutage(error: unknown): boolean {
  if (error instanceof PostgresError) return transientStates.test(error.code)
  const code = error instanceof Error && 'code' in error ? String(error.code) : ''
  return transientCodes.test(code) && !code.startsWith('ERR_')
}

export function isDiskFull(error: unknown): boolean {
  return error instanceof PostgresError && error.code === '53100'
}

/** Use it as the `catch` of a write that a request can do without, such as a last-seen time. */
export function ignoreFullDisk(error: unknown): void {
  if (!isDiskFull(error)) throw error
}

export async function ping(sql: Sql): Promise<void> {
  await sql`select from plan_storage`
}
