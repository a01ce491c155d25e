import { and, gt, isNull, sql as raw } from 'drizzle-orm'
import type { Sql } from '../connection.ts'
import { orm } from '../orm.ts'
import { spaces } from '../schema/plans.ts'
import { deleteSpaces } from './spaces.ts'

// Work is done in steps, so that each statement stays within its time limit and requests get their turn.
const bytesPerDeletion = 64 * 1024 * 1024
const spacesPerDeletion = 128
const spacesPerUpdate = 5000

export async function deleteExpiredSpaces(sql: Sql, now: Date, signal?: AbortSignal): Promise<number> {
  const steps = await sql<{ ids: string[] }[]>`
    select array_agg(id::text) as ids from (
      select id, sum(greatest(stored_bytes, ${bytesPerDeletion / spacesPerDeletion})) over (order by id) as bytes_so_far
      from spaces where least(retained_until, fixed_expires_at) <= ${now}
    ) expired group by div(bytes_so_far, ${bytesPerDeletion})`
  let deleted = 0
  for (const { ids } of steps) {
    if (signal?.aborted) break
    deleted += await sql.begin(async (tx) => {
      const locked = await tx<{ id: string }[]>`
        select id from spaces where id = any(${ids}::uuid[]) and least(retained_until, fixed_expires_at) <= ${now}
        order by id for update`
      const stillExpired = locked.map(({ id }) => id)
      await deleteSpaces(tx, stillExpired, now)
      return locked.length
    })
  }
  return deleted
}

/**
 * Gives every unfrozen space that has no term the term `until`, or takes every term away if that is null. A term
 * that has run out is left alone, because wld may already have been told that its space is gone.
 */
export async function applyRetention(sql: Sql, now: Date, until: Date | null): Promise<void> {
  const { id, version, retainedUntil, frozenAt } = spaces
  const isAffected = until ? and(isNull(retainedUntil), isNull(frozenAt)) : gt(retainedUntil, now)
  const ids = (await orm(sql).select({ id }).from(spaces).where(isAffected)).map((space) => space.id)
  for (let start = 0; start < ids.length; start += spacesPerUpdate) {
    const isInStep = raw`${id} = any(${raw.param(ids.slice(start, start + spacesPerUpdate))}::uuid[])`
    const locked = orm(sql)
      .select({ id })
      .from(spaces)
      .where(and(isInStep, isAffected))
      .orderBy(id)
      .for('no key update')
    await orm(sql)
      .update(spaces)
      .set({ retainedUntil: until, version: raw`${version} + 1` })
      .where(raw`${id} = any(array${locked})`)
  }
}
