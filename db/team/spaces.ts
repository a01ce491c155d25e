import { eq } from 'drizzle-orm'
import {
  type LinkOverview,
  type MaintainedSpace,
  type SpaceOverview,
  type SpacesQuery,
  spacesPerPage,
} from '../../protocol/team/spaces.ts'
import type { Queryable, Sql, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import type { SpaceRow } from '../plans/spaces.ts'
import type { Dated } from '../rows.ts'
import { spaces } from '../schema/plans.ts'
import { personOf } from './people.ts'

type SpaceTotals = { count: number; bytes: number; matching: number }

export async function overviewOfSpaces(
  sql: Sql,
  { order, page, only, id }: SpacesQuery,
  now: Date,
): Promise<SpaceTotals & { spaces: Dated<SpaceOverview>[] }> {
  const expiry = sql`least(retained_until, fixed_expires_at)`
  const live = sql`spaces where coalesce(${expiry} > ${now}, true)`
  const matches = sql`${id ? sql`id = ${id}` : sql`true`} and ${only ? sql`frozen_at is not null` : sql`true`}`
  const sorted = { largest: sql`stored_bytes desc`, oldest: sql`updated_at`, newest: sql`updated_at desc` }[order]
  const [[totals], spaces] = await Promise.all([
    sql<[SpaceTotals]>`
      select count(*), coalesce(sum(stored_bytes), 0)::bigint as bytes, count(*) filter (where ${matches}) as matching
      from ${live}`,
    sql<Dated<SpaceOverview>[]>`
      select id, stored_bytes as bytes, latest_revision as revisions, comment_count as comments,
        (select count(*) from links where space_id = shown.id and revoked_at is null) as links,
        (select ${personOf(sql, 'revisions')} from revisions where space_id = shown.id and revision = 1) as person,
        created_at, updated_at, closed_at, frozen_at, ${expiry} as expires_at
      from (
        select * from ${live} and ${matches}
        order by ${sorted}, id limit ${spacesPerPage} offset ${(page - 1) * spacesPerPage}
      ) as shown order by ${sorted}, id`,
  ])
  return { ...totals, spaces }
}

export async function spacesOfPerson(sql: Queryable, personId: string, now: Date): Promise<Dated<MaintainedSpace>[]> {
  return sql`
    select id, first_revision = 1 as is_sharer, updated_at, frozen_at, (
      select count(*) from links where space_id = spaces.id and scope = 'maintainer' and revoked_at is null
    ) as maintainer_links
    from spaces join (
      select space_id as id, min(revision) as first_revision from revisions where person_id = ${personId} group by 1
    ) as sent using (id)
    where least(retained_until, fixed_expires_at, 'infinity') > ${now} order by updated_at desc, id`
}

export async function overviewOfLinks(sql: Queryable, spaceId: string): Promise<Dated<LinkOverview>[]> {
  return sql`
    select id, scope, label_ciphertext is null as is_original, coalesce(comments, 0) as comments, created_at, revoked_at
    from links left join (
      select link_id as id, count(*) as comments from comments
      where space_id = ${spaceId} and ciphertext is not null group by 1
    ) as written using (id)
    where space_id = ${spaceId} order by created_at, scope, id`
}

export async function saveFreeze(tx: Transaction, { id, frozenAt }: SpaceRow): Promise<void> {
  await orm(tx).update(spaces).set({ frozenAt }).where(eq(spaces.id, id))
}
