import { and, desc, eq, gt, isNull, or, type SQL } from 'drizzle-orm'
import type { SignIn } from '../../protocol/team/console.ts'
import { effectiveRole } from '../../protocol/team/roles.ts'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import type { Dated } from '../rows.ts'
import { people, signIns } from '../schema/team.ts'
import { namedPerson } from './people.ts'

export type SignInRow = Dated<SignIn>

/** Lists the sign-ins that have neither ended nor expired, newest first. */
export async function listSignIns(sql: Queryable, now: Date, condition?: SQL): Promise<SignInRow[]> {
  const { id, role: limit, createdAt, expiresAt, lastSeenAt, userAgent } = signIns
  const rows = await orm(sql)
    .select({ id, limit, personsRole: people.role, person: namedPerson, createdAt, expiresAt, lastSeenAt, userAgent })
    .from(signIns)
    .leftJoin(people, eq(people.id, signIns.personId))
    .where(and(isNull(signIns.endedAt), gt(expiresAt, now), condition))
    .orderBy(desc(createdAt))
  return rows.map(({ personsRole, limit, ...signIn }) => ({ ...signIn, role: effectiveRole(personsRole, limit) }))
}

export async function findLiveSignIn(sql: Queryable, id: string, now: Date): Promise<SignInRow | undefined> {
  return (await listSignIns(sql, now, eq(signIns.id, id)))[0]
}

export async function addSignIn(sql: Queryable, signIn: typeof signIns.$inferInsert): Promise<void> {
  await orm(sql).insert(signIns).values(signIn)
}

export async function markSeen(sql: Queryable, id: string, now: Date): Promise<void> {
  await orm(sql).update(signIns).set({ lastSeenAt: now }).where(eq(signIns.id, id))
}

/** Returns false if the sign-in is unknown or had ended already. */
export async function markEnded(sql: Queryable, id: string, now: Date): Promise<boolean> {
  const ended = await orm(sql)
    .update(signIns)
    .set({ endedAt: now })
    .where(and(eq(signIns.id, id), isNull(signIns.endedAt)))
    .returning({ id: signIns.id })
  return ended.length > 0
}

/** Lets every sign-in of the person have the person's own role. */
export async function liftRoleLimits(sql: Queryable, personId: string): Promise<void> {
  await orm(sql).update(signIns).set({ role: null }).where(eq(signIns.personId, personId))
}

export async function hasOwnerSignedIn(sql: Queryable): Promise<boolean> {
  const found = await orm(sql)
    .select({ id: signIns.id })
    .from(signIns)
    .leftJoin(people, eq(people.id, signIns.personId))
    .where(or(eq(signIns.role, 'owner'), eq(people.role, 'owner')))
    .limit(1)
  return found.length > 0
}
