import type { Queryable } from '../connection.ts'
import type { Statement } from './transaction.ts'

/** Makes requests with the same key take turns. */
export function lockShareAttempt(tx: Queryable, id: string): Statement {
  return tx`select pg_advisory_xact_lock(hashtextextended(${id}, 0))`
}

/** What an earlier request with this key made, if there was one. A null id: it is gone. */
export async function findShareAttempt(tx: Queryable, id: string): Promise<{ spaceId: string | null } | undefined> {
  return (await tx<{ spaceId: string | null }[]>`select space_id from share_attempts where id = ${id}`)[0]
}

export function insertShareAttempt(tx: Queryable, id: string, spaceId: string): Statement {
  return tx`insert into share_attempts (id, space_id) values (${id}, ${spaceId})`
}
