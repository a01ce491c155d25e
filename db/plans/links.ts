import { and, desc, inArray, isNull } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { recordDecision } from '../decisions.ts'
import { orm } from '../orm.ts'
import { links } from '../schema/plans.ts'
import type { Statement } from './transaction.ts'

export type SpaceLinkRow = typeof links.$inferSelect

export async function insertLinks(tx: Queryable, rows: (typeof links.$inferInsert)[]): Promise<void> {
  await orm(tx).insert(links).values(rows)
}

export function listLinks(sql: Queryable, ...spaceIds: string[]): Promise<SpaceLinkRow[]> {
  return orm(sql)
    .select()
    .from(links)
    .where(inArray(links.spaceId, spaceIds))
    .orderBy(links.createdAt, desc(links.scope), links.id)
}

export function revokedAmong(tx: Queryable, ids: string[]): Statement<{ id: string }> {
  return tx`select id from links where id = any(${ids}::uuid[]) and revoked_at is not null`
}

/** Revokes those of the links that are live, and returns how many they were. */
export async function markLinksRevoked(tx: Queryable, ids: string[], at: Date): Promise<number> {
  const isLive = and(inArray(links.id, ids), isNull(links.revokedAt))
  const revoked = await orm(tx).update(links).set({ revokedAt: at }).where(isLive).returning({ id: links.id })
  const decisions = revoked.map(({ id }) => ({ kind: 'link_revoked', subject: id }) as const)
  await recordDecision(tx, at, decisions)
  return revoked.length
}
