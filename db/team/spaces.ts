import { type SpaceOrder, type SpaceOverview, spacesPerPage } from '../../protocol/team/console.ts'
import type { Sql } from '../connection.ts'
import { deleteSpaces } from '../plans/spaces.ts'
import { releaseStorage } from '../plans/storage.ts'
import type { Dated } from '../rows.ts'

export async function overviewOfSpaces(
  sql: Sql,
  { order, page }: { order: SpaceOrder; page: number },
  now: Date,
): Promise<{ count: number; bytes: number; spaces: Dated<SpaceOverview>[] }> {
  const expiry = sql`least(retained_until, fixed_expires_at)`
  const live = sql`spaces where coalesce(${expiry} > ${now}, true)`
  const orders = { largest: sql`stored_bytes desc`, oldest: sql`updated_at`, newest: sql`updated_at desc` }
  const [[totals], spaces] = await Promise.all([
    sql<
      [{ count: number; bytes: number }]
    >`select count(*), coalesce(sum(stored_bytes), 0)::bigint as bytes from ${live}`,
    sql<Dated<SpaceOverview>[]>`
      select id, stored_bytes as bytes, latest_revision as revisions, comment_count as comments,
        created_at, updated_at, closed_at, ${expiry} as expires_at
      from ${live} order by ${orders[order]}, id limit ${spacesPerPage} offset ${(page - 1) * spacesPerPage}`,
  ])
  return { ...totals, spaces }
}

export function deleteSpaceAsOwner(sql: Sql, id: string): Promise<boolean> {
  return sql.begin(async (tx) => {
    const locked = await tx`select from spaces where id = ${id} for update`
    await releaseStorage(tx, await deleteSpaces(tx, [id]))
    return locked.length > 0
  })
}
