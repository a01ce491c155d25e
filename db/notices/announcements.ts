import { and, eq, isNull } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { announcements } from '../schema/notices.ts'
import { links } from '../schema/plans.ts'

type AnnouncementRow = typeof announcements.$inferSelect

/** An announcement whose link has been revoked counts as ended. */
export async function findAnnouncement(sql: Queryable, spaceId: string): Promise<AnnouncementRow | undefined> {
  const [found] = await orm(sql)
    .select()
    .from(announcements)
    .innerJoin(links, and(eq(links.id, announcements.linkId), isNull(links.revokedAt)))
    .where(eq(announcements.spaceId, spaceId))
  return found?.announcements
}

export async function insertAnnouncement(sql: Queryable, announcement: AnnouncementRow): Promise<void> {
  await orm(sql).insert(announcements).values(announcement)
}

/** Returns whether the space had one. */
export async function deleteAnnouncement(sql: Queryable, spaceId: string): Promise<boolean> {
  return (await orm(sql).delete(announcements).where(eq(announcements.spaceId, spaceId)).returning()).length > 0
}

/** What was added to an announced space after `toldThrough`, up to its last write at `through`. */
export interface UntoldChanges extends Pick<AnnouncementRow, 'spaceId' | 'channelId' | 'toldThrough'> {
  through: Date
  latestRevision: number
  revisions: number
  comments: number
  /** Null if the space was written to, but got no revision or comment. */
  firstAt: Date | null
  /** Those whom the server knows to have written them. */
  people: string[]
}

/** Each write to a space has a later time than the one before, so a time divides what was told from what was not. */
export function findUntoldChanges(sql: Queryable): Promise<UntoldChanges[]> {
  return sql`
    select announcements.space_id, channel_id, told_through, spaces.updated_at as through, latest_revision, added.*
    from announcements
    join spaces on spaces.id = announcements.space_id and spaces.updated_at > told_through
    join links on links.id = announcements.link_id and links.revoked_at is null
    cross join lateral (
      select count(*) filter (where is_revision) as revisions, count(*) filter (where not is_revision) as comments,
        min(changes.created_at) as first_at, array_remove(array_agg(distinct people.name), null) as people
      from (
        select true as is_revision, created_at, person_id from revisions where space_id = spaces.id
        union all
        select false, created_at, person_id from comments
        where space_id = spaces.id and ciphertext is not null and not is_reminder
      ) as changes
      left join people on people.id = changes.person_id
      where changes.created_at > told_through
    ) as added`
}

/** Returns false if another server has taken these changes first, or the announcement has changed. */
export async function markTold(sql: Queryable, changes: UntoldChanges): Promise<boolean> {
  const { spaceId, channelId, toldThrough, through } = changes
  const { count } = await sql`
    update announcements set told_through = ${through}
    where space_id = ${spaceId} and channel_id = ${channelId} and told_through = ${toldThrough}`
  return count > 0
}

export async function markAllTold(sql: Queryable): Promise<void> {
  await sql`update announcements set told_through = spaces.updated_at from spaces where spaces.id = space_id`
}
