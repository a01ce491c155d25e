import type { Sql } from '../connection.ts'
import { deleteSpaces } from './spaces.ts'
import { releaseStorage } from './storage.ts'

// Small steps keep each statement short and leave room for requests.
const deletionStep = 100
const updateStep = 5000

export async function deleteExpiredSpaces(sql: Sql, now: Date, signal?: AbortSignal): Promise<number> {
  const expired = await sql<
    { id: string }[]
  >`select id from spaces where least(retained_until, fixed_expires_at) <= ${now}`
  let deleted = 0
  for (const step of steps(expired, deletionStep)) {
    if (signal?.aborted) break
    deleted += await sql.begin(async (tx) => {
      const locked = await tx<{ id: string }[]>`
        select id from spaces where id = any(${step}::uuid[]) and least(retained_until, fixed_expires_at) <= ${now}
        order by id for update`
      const ids = locked.map(({ id }) => id)
      await releaseStorage(tx, await deleteSpaces(tx, ids))
      return ids.length
    })
  }
  return deleted
}

/**
 * With a term, gives it to every space that has none; without, takes every term away. A space whose term has run
 * out stays gone: wld may already have been told so.
 */
export async function applyRetention(sql: Sql, now: Date, until: Date | null): Promise<void> {
  const affected = sql`case when ${until}::timestamptz is null then retained_until > ${now} else retained_until is null end`
  for (const step of steps(await sql<{ id: string }[]>`select id from spaces where ${affected}`, updateStep)) {
    await sql`
      update spaces set retained_until = ${until}, version = version + 1
      where id = any(array(select id from spaces where id = any(${step}::uuid[]) and ${affected} order by id for no key update))`
  }
}

function* steps(rows: { id: string }[], size: number): Generator<string[]> {
  for (let start = 0; start < rows.length; start += size) yield rows.slice(start, start + size).map(({ id }) => id)
}
