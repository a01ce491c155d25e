import { and, eq, gt, lte } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { connectRequests } from '../schema/team.ts'

export type ConnectRequestRow = typeof connectRequests.$inferSelect

/** Deletes the expired requests, and counts the others: all of them, and those from one address. */
export async function countRequests(sql: Queryable, address: string, now: Date): Promise<{ all: number; own: number }> {
  await orm(sql).delete(connectRequests).where(lte(connectRequests.expiresAt, now))
  return {
    all: await orm(sql).$count(connectRequests),
    own: await orm(sql).$count(connectRequests, eq(connectRequests.address, address)),
  }
}

export async function addRequest(sql: Queryable, request: ConnectRequestRow): Promise<void> {
  await orm(sql).insert(connectRequests).values(request)
}

export async function findRequest(
  sql: Queryable,
  by: 'id' | 'code',
  value: string,
  now: Date,
): Promise<ConnectRequestRow | undefined> {
  const isOpen = and(eq(connectRequests[by], value), gt(connectRequests.expiresAt, now))
  return (await orm(sql).select().from(connectRequests).where(isOpen))[0]
}

/** Of any number of callers, only one gets true. */
export async function deleteRequest(sql: Queryable, id: string): Promise<boolean> {
  return (await orm(sql).delete(connectRequests).where(eq(connectRequests.id, id)).returning()).length > 0
}
