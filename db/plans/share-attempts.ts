import type { Transaction } from '../connection.ts'

/** Makes requests with the same key take turns, then finds what an earlier one made. A null id: it is gone. */
export async function findShareAttempt(tx: Transaction, id: string): Promise<{ spaceId: string | null } | undefined> {
  const [, attempts] = await Promise.all([
    tx`select pg_advisory_xact_lock(hashtextextended(${id}, 0))`,
    tx<{ spaceId: string | null }[]>`select space_id from share_attempts where id = ${id}`,
  ])
  return attempts[0]
}

export async function insertShareAttempt(tx: Transaction, id: string, spaceId: string): Promise<void> {
  await tx`insert into share_attempts (id, space_id) values (${id}, ${spaceId})`
}
