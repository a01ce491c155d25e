import { eq, sql as raw } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { channels, notices } from '../schema/notices.ts'

export type ChannelRow = typeof channels.$inferSelect

export function listChannels(sql: Queryable): Promise<ChannelRow[]> {
  return orm(sql).select().from(channels).orderBy(raw`lower(${channels.name})`)
}

export async function findChannel(sql: Queryable, id: string): Promise<ChannelRow | undefined> {
  return (await orm(sql).select().from(channels).where(eq(channels.id, id)))[0]
}

/** Returns undefined if a channel has that name already. */
export async function insertChannel(
  sql: Queryable,
  channel: typeof channels.$inferInsert,
): Promise<ChannelRow | undefined> {
  return (await orm(sql).insert(channels).values(channel).onConflictDoNothing().returning())[0]
}

export async function deleteChannel(sql: Queryable, id: string): Promise<ChannelRow | undefined> {
  await orm(sql).delete(notices).where(eq(notices.channelId, id))
  return (await orm(sql).delete(channels).where(eq(channels.id, id)).returning())[0]
}

export async function quietChannelsThrough(sql: Queryable, quietThrough: Date): Promise<void> {
  await orm(sql).update(channels).set({ quietThrough })
}
