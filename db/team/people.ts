import { and, desc, eq, isNull, notExists, or, sql as raw, type SQL } from 'drizzle-orm'
import { hasCode } from '../../protocol/errors.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { announcePerson, endVerdictsOf } from '../plans/participants.ts'
import type { Fragment } from '../rows.ts'
import { announcements } from '../schema/notices.ts'
import { comments } from '../schema/plans.ts'
import { devices, oneTimeLinks, people, reportTokens, signIns } from '../schema/team.ts'

export type PersonRow = typeof people.$inferSelect

/** The columns of a person as replies show them. */
export const namedPerson = { id: people.id, name: people.name }

/** For raw queries: the person that a table's `person_id` refers to, as `{id, name}`, or null. */
export function personOf(sql: Queryable, table: string): Fragment {
  return sql`(select json_build_object('id', id, 'name', name) from people where id = ${sql(table)}.person_id)`
}

/** Includes the people who were removed. */
export function listPeople(sql: Queryable): Promise<PersonRow[]> {
  return orm(sql).select().from(people).orderBy(raw`lower(${people.name})`, people.createdAt)
}

/** Whatever gives a person access or takes it away holds this lock, so that a removal misses nothing. */
export function lockPerson(tx: Transaction, id: string): Promise<PersonRow | undefined> {
  return lockFirst(tx, eq(people.id, id))
}

/** Finds and locks the person of this name, in any letter case. A present person comes before a removed one. */
export function lockPersonNamed(tx: Transaction, name: string): Promise<PersonRow | undefined> {
  return lockFirst(tx, raw`lower(${people.name}) = lower(${name})`)
}

async function lockFirst(tx: Transaction, condition: SQL): Promise<PersonRow | undefined> {
  const query = orm(tx).select().from(people).where(condition)
  return (await query.orderBy(desc(people.removedAt)).limit(1).for('no key update'))[0]
}

/** Returns undefined if a present person already has that name, or any person has that id. */
export async function addPerson(
  sql: Queryable,
  name: string,
  createdAt: Date,
  id?: string,
): Promise<PersonRow | undefined> {
  return (await orm(sql).insert(people).values({ id, name, createdAt }).onConflictDoNothing().returning())[0]
}

export async function updatePerson(
  tx: Transaction,
  id: string,
  changes: Partial<Pick<PersonRow, 'name' | 'role' | 'email' | 'isSelfAdded'>>,
): Promise<void> {
  await orm(tx).update(people).set(changes).where(eq(people.id, id))
  await announcePerson(tx, id)
}

/** Includes removed people. An address can have passed from one person to another, so there may be several. */
export function lockPeopleWithEmail(tx: Transaction, email: string): Promise<PersonRow[]> {
  return orm(tx).select().from(people).where(eq(people.email, email)).orderBy(people.id).for('no key update')
}

/**
 * Brings a removed person back, unless a present one has taken their name. Their old devices and sign-ins stay ended.
 */
export async function markReinstated(tx: Transaction, id: string): Promise<void> {
  await tx`
    update people set removed_at = null where id = ${id} and not exists (
      select from people as present where lower(present.name) = lower(people.name) and present.removed_at is null
    )`
}

/** Ends the person's links, devices, sign-ins, tokens, verdicts and announcements. If they ever return, it is as a member. */
export async function markRemoved(tx: Transaction, id: string, now: Date): Promise<void> {
  const db = orm(tx)
  await db
    .update(people)
    .set({ removedAt: raw`coalesce(${people.removedAt}, ${now})`, role: 'member' })
    .where(eq(people.id, id))
  await db.delete(reportTokens).where(eq(reportTokens.personId, id))
  await db.delete(oneTimeLinks).where(or(eq(oneTimeLinks.personId, id), eq(oneTimeLinks.madeBy, id)))
  await db
    .update(devices)
    .set({ revokedAt: now })
    .where(and(eq(devices.personId, id), isNull(devices.revokedAt)))
  await endSignInsOf(tx, id, now)
  await endVerdictsOf(tx, id)
  await db.delete(announcements).where(eq(announcements.personId, id))
}

export async function endSignInsOf(tx: Transaction, id: string, now: Date): Promise<void> {
  await orm(tx)
    .update(signIns)
    .set({ endedAt: now })
    .where(and(eq(signIns.personId, id), isNull(signIns.endedAt)))
}

const foreignKeyViolation = '23503'

/** Deletes a present person if they have no email and no row refers to them. A comment does so without a foreign key. */
export async function deleteIfUnused(tx: Transaction, id: string): Promise<void> {
  const hasNoComment = notExists(orm(tx).select().from(comments).where(eq(comments.personId, id)))
  const isUnused = and(eq(people.id, id), isNull(people.removedAt), isNull(people.email), hasNoComment)
  try {
    await tx.savepoint(async (attempt) => orm(attempt).delete(people).where(isUnused))
  } catch (error) {
    if (!hasCode(error, foreignKeyViolation)) throw error
  }
}
