import type { Sql } from '../connection.ts'
import { deleteSpaces } from './spaces.ts'
import { releaseStorage } from './storage.ts'

// Small steps keep each statement within its time limit, and leave room for requests.
const deletionStepBytes = 64 * 1024 * 1024
// So that a step holds at most 128 spaces.
const leastBytesASpace = deletionStepBytes / 128
const updateStep = 5000

export async function deleteExpiredSpaces(sql: Sql, now: Date, signal?: AbortSignal): Promise<number> {
  const steps = await sql<{ ids: string[] }[]>`
    select array_agg(id::text) as ids from (
      select id, sum(greatest(stored_bytes, ${leastBytesASpace})) over (order by id) as bytes_so_far
      from spaces where least(retained_until, fixed_expires_at) <= ${now}
    ) expired group by div(bytes_so_far, ${deletionStepBytes})`
  let deleted = 0
  for (const { ids } of steps) {
    if (signal?.aborted) break
    deleted += await sql.begin(async (tx) => {
      const locked = await tx<{ id: string }[]>`
        select id from spaces where id = any(${ids}::uuid[]) and least(retained_until, fixed_expires_at) <= ${now}
        order by id for update`
      const stillExpired = locked.map(({ id }) => id)
      await releaseStorage(tx, await deleteSpaces(tx, stillExpired))
      return locked.length
    })
  }
  return deleted
}

/**
 * With a term, gives it to every unfrozen space that has none; without, takes every term away. A space whose term
 * has run out stays gone: wld may already have been told so.
 */
export async function applyRetention(sql: Sql, now: Date, until: Date | null): Promise<void> {
  const affected = until ? sql`retained_until is null and frozen_at is null` : sql`retained_until > ${now}`
  const ids = (await sql<{ id: string }[]>`select id from spaces where ${affected}`).map(({ id }) => id)
  for (let start = 0; start < ids.length; start += updateStep) {
    await sql`
      update spaces set retained_until = ${until}, version = version + 1
      where id = any(array(
        select id from spaces where id = any(${ids.slice(start, start + updateStep)}::uuid[]) and ${affected}
        order by id for no key update
      ))`
  }
}
