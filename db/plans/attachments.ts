import { and, eq } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { attachments } from '../schema/plans.ts'

export type AttachmentRow = typeof attachments.$inferSelect

/** Returns false if the space already has an attachment with this id, which stays as it is. */
export async function insertAttachment(tx: Queryable, row: AttachmentRow): Promise<boolean> {
  const inserted = await orm(tx).insert(attachments).values(row).onConflictDoNothing().returning({ id: attachments.id })
  return inserted.length > 0
}

export async function findAttachment(sql: Queryable, spaceId: string, id: string): Promise<AttachmentRow | undefined> {
  const isWanted = and(eq(attachments.spaceId, spaceId), eq(attachments.id, id))
  return (await orm(sql).select().from(attachments).where(isWanted))[0]
}

export async function listAttachmentIds(sql: Queryable, spaceId: string): Promise<string[]> {
  const rows = await orm(sql).select({ id: attachments.id }).from(attachments).where(eq(attachments.spaceId, spaceId))
  return rows.map(({ id }) => id)
}
