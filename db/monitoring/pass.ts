// A pass is a random token that admits `doctor` to a server's probes. The command holds an advisory lock named after it,
// so only a server on the same database accepts it, and not one on a copy. The pass ends with the command.
import { hash, randomUUID } from 'node:crypto'
import type { Sql } from '../connection.ts'

/** The two-number form has a key space of its own, in which no request can make the server take a lock. */
function keysOf(pass: string): [number, number] {
  const digest = hash('sha256', pass, 'buffer')
  return [digest.readInt32BE(0), digest.readInt32BE(4)]
}

export async function withPass<T>(sql: Sql, work: (pass: string) => Promise<T>): Promise<T> {
  const pass = randomUUID()
  const [high, low] = keysOf(pass)
  const session = await sql.reserve()
  try {
    await session`select pg_advisory_lock(${high}::int, ${low}::int)`
    return await work(pass)
  } finally {
    // This fails only with the connection, which frees the lock too.
    await session`select pg_advisory_unlock(${high}::int, ${low}::int)`.catch(() => {})
    session.release()
  }
}

export async function isPassHeld(sql: Sql, pass: string): Promise<boolean> {
  const [high, low] = keysOf(pass)
  // The lock is tried as shared, so that two requests with one made-up pass cannot vouch for each other.
  const [{ isFree }] = await sql<[{ isFree: boolean }]>`
    select pg_try_advisory_xact_lock_shared(${high}::int, ${low}::int) as is_free`
  return !isFree
}
