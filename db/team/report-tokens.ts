import { and, desc, eq, gt } from 'drizzle-orm'
import type { ReportToken } from '../../protocol/team/console.ts'
import type { Role } from '../../protocol/team/roles.ts'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import type { Dated } from '../rows.ts'
import { people, reportTokens } from '../schema/team.ts'
import { namedPerson } from './people.ts'

export async function addToken(sql: Queryable, token: typeof reportTokens.$inferInsert): Promise<void> {
  await orm(sql).insert(reportTokens).values(token)
}

/** Lists the tokens that have not expired, newest first. With an id, it finds only that one. */
export function listTokens(
  sql: Queryable,
  now: Date,
  onlyId?: string,
): Promise<(Dated<ReportToken> & { personsRole: Role | null })[]> {
  const { id, name, createdAt, expiresAt, lastUsedAt } = reportTokens
  return orm(sql)
    .select({ id, name, person: namedPerson, personsRole: people.role, createdAt, expiresAt, lastUsedAt })
    .from(reportTokens)
    .leftJoin(people, eq(people.id, reportTokens.personId))
    .where(and(gt(expiresAt, now), onlyId ? eq(id, onlyId) : undefined))
    .orderBy(desc(createdAt))
}

export async function markUsed(sql: Queryable, id: string, now: Date): Promise<void> {
  await orm(sql).update(reportTokens).set({ lastUsedAt: now }).where(eq(reportTokens.id, id))
}

/** Returns the token's name, or undefined if there was none. */
export async function deleteToken(sql: Queryable, id: string): Promise<string | undefined> {
  return (await orm(sql).delete(reportTokens).where(eq(reportTokens.id, id)).returning())[0]?.name
}
