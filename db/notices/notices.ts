import { eq, inArray, lt } from 'drizzle-orm'
import type { Channel } from '../../protocol/notices/console.ts'
import type { Queryable, Sql } from '../connection.ts'
import { orm } from '../orm.ts'
import { notices } from '../schema/notices.ts'

export type NoticeRow = typeof notices.$inferSelect

const isPending = eq(notices.state, 'pending')
const wakeUpChannel = 'planhouse_notices'

/** Asks the running servers to look for due notices now, and not only at the next minute. */
export async function wakeNotices(sql: Queryable): Promise<void> {
  await sql`select pg_notify(${wakeUpChannel}, '')`
}

export async function whenWoken(sql: Sql, listener: () => void): Promise<void> {
  await sql.listen(wakeUpChannel, listener)
}

export async function knownNoticeIds(sql: Queryable, ids: string[]): Promise<Set<string>> {
  const known = await orm(sql).select({ id: notices.id }).from(notices).where(inArray(notices.id, ids))
  return new Set(known.map(({ id }) => id))
}

/** Does nothing if the id exists, as it does when another server has just added the same notice. */
export async function insertNotice(sql: Queryable, notice: typeof notices.$inferInsert): Promise<void> {
  await orm(sql).insert(notices).values(notice).onConflictDoNothing()
}

export function listPendingNotices(sql: Queryable): Promise<Pick<NoticeRow, 'id' | 'channelId'>[]> {
  const { id, channelId, position } = notices
  return orm(sql).select({ id, channelId }).from(notices).where(isPending).orderBy(position)
}

export async function findNotice(sql: Queryable, id: string): Promise<NoticeRow | undefined> {
  return (await orm(sql).select().from(notices).where(eq(notices.id, id)))[0]
}

export async function saveOutcome(
  sql: Queryable,
  id: string,
  outcome: Pick<NoticeRow, 'state' | 'problem'>,
): Promise<void> {
  await orm(sql).update(notices).set(outcome).where(eq(notices.id, id))
}

export async function skipPendingNotices(sql: Queryable): Promise<void> {
  await orm(sql).update(notices).set({ state: 'skipped' }).where(isPending)
}

export async function deleteNoticesBefore(sql: Queryable, time: Date): Promise<void> {
  await orm(sql).delete(notices).where(lt(notices.createdAt, time))
}

export async function countNotices(
  sql: Queryable,
  channelId: string,
): Promise<Pick<Channel, 'sent' | 'pending' | 'failed' | 'problem'>> {
  const [counts] = await sql<[Channel]>`
    select count(*) filter (where state = 'sent') as sent, count(*) filter (where state = 'pending') as pending,
      count(*) filter (where state = 'failed') as failed,
      (array_agg(problem order by position desc) filter (where state = 'sent' or problem is not null))[1] as problem
    from notices where channel_id = ${channelId}`
  return counts
}
