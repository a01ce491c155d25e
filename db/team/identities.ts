import { and, eq, isNotNull, notExists } from 'drizzle-orm'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { identities, people, providerHolds } from '../schema/team.ts'
import type { PersonRow } from './people.ts'

export type Identity = Pick<typeof identities.$inferSelect, 'issuer' | 'subject'>

/** Returns the id of the account's person. The lock keeps two first sign-ins from each adding a person. */
export async function lockIdentity(tx: Transaction, { issuer, subject }: Identity): Promise<string | undefined> {
  await tx`select pg_advisory_xact_lock(hashtext(${issuer}), hashtext(${subject}))`
  const [found] = await orm(tx)
    .select()
    .from(identities)
    .where(and(eq(identities.issuer, issuer), eq(identities.subject, subject)))
  return found?.personId
}

export function identitiesOf(sql: Queryable, personId: string): Promise<Identity[]> {
  const { issuer, subject } = identities
  return orm(sql).select({ issuer, subject }).from(identities).where(eq(identities.personId, personId))
}

export function removedWithoutAccount(sql: Queryable, issuer: string): Promise<PersonRow[]> {
  const isTheirs = and(eq(identities.personId, people.id), eq(identities.issuer, issuer))
  const hasNoAccount = notExists(orm(sql).select().from(identities).where(isTheirs))
  return orm(sql)
    .select()
    .from(people)
    .where(and(isNotNull(people.removedAt), hasNoAccount))
}

/** Makes these the person's only accounts. */
export async function setIdentities(tx: Transaction, personId: string, accounts: Identity[]): Promise<void> {
  await orm(tx).delete(identities).where(eq(identities.personId, personId))
  if (accounts.length === 0) return
  await orm(tx)
    .insert(identities)
    .values(accounts.map(({ issuer, subject }) => ({ issuer, subject, personId })))
    .onConflictDoUpdate({ target: [identities.issuer, identities.subject], set: { personId } })
}

export async function holdProvider(sql: Queryable, since: Date): Promise<void> {
  await orm(sql).insert(providerHolds).values({ since })
}

export async function isProviderHeld(sql: Queryable): Promise<boolean> {
  return (await orm(sql).select().from(providerHolds)).length > 0
}

/** Returns false if there was no hold. */
export async function releaseProvider(sql: Queryable): Promise<boolean> {
  return (await orm(sql).delete(providerHolds).returning()).length > 0
}
