import { and, desc, eq, gt, lte } from 'drizzle-orm'
import type { OpenLink } from '../../protocol/team/console.ts'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import type { Dated } from '../rows.ts'
import { oneTimeLinks, people } from '../schema/team.ts'
import { namedPerson } from './people.ts'

export type LinkRow = typeof oneTimeLinks.$inferSelect

const isOpen = (id: string, now: Date) => and(eq(oneTimeLinks.id, id), gt(oneTimeLinks.expiresAt, now))

export async function addLink(sql: Queryable, link: LinkRow): Promise<void> {
  await orm(sql).insert(oneTimeLinks).values(link)
}

export async function deleteExpiredLinks(sql: Queryable, now: Date): Promise<void> {
  await orm(sql).delete(oneTimeLinks).where(lte(oneTimeLinks.expiresAt, now))
}

export async function deleteLinksMadeBy(sql: Queryable, personId: string): Promise<void> {
  await orm(sql).delete(oneTimeLinks).where(eq(oneTimeLinks.madeBy, personId))
}

export async function findLink(sql: Queryable, id: string, now: Date): Promise<LinkRow | undefined> {
  return (await orm(sql).select().from(oneTimeLinks).where(isOpen(id, now)))[0]
}

/** Deletes a link and returns it. Of any number of callers, on any servers, only one gets it. */
export async function takeLink(sql: Queryable, id: string, now: Date): Promise<LinkRow | undefined> {
  return (await orm(sql).delete(oneTimeLinks).where(isOpen(id, now)).returning())[0]
}

export function listLinks(sql: Queryable, now: Date): Promise<Dated<OpenLink>[]> {
  const { id, grants, createdAt, expiresAt } = oneTimeLinks
  return orm(sql)
    .select({ id, grants, person: namedPerson, createdAt, expiresAt })
    .from(oneTimeLinks)
    .leftJoin(people, eq(people.id, oneTimeLinks.personId))
    .where(gt(expiresAt, now))
    .orderBy(desc(createdAt))
}
