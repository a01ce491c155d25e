import { and, eq } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { revisions } from '../schema/plans.ts'

export type RevisionRow = typeof revisions.$inferSelect

export async function insertRevision(tx: Queryable, row: RevisionRow): Promise<void> {
  await orm(tx).insert(revisions).values(row)
}

export async function findRevision(sql: Queryable, spaceId: string, number: number): Promise<RevisionRow | undefined> {
  const isWanted = and(eq(revisions.spaceId, spaceId), eq(revisions.revision, number))
  return (await orm(sql).select().from(revisions).where(isWanted))[0]
}
