import { and, eq, isNull } from 'drizzle-orm'
import type { Subscription } from '../../protocol/usage/subscriptions.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { subscriptions } from '../schema/prices.ts'

const { source, personId } = subscriptions

export function listSubscriptions(sql: Queryable): Promise<Subscription[]> {
  return orm(sql).select().from(subscriptions).orderBy(source, personId)
}

/** Returns false if it was there already. */
export async function addSubscription(tx: Transaction, it: Subscription): Promise<boolean> {
  return (await orm(tx).insert(subscriptions).values(it).onConflictDoNothing().returning()).length > 0
}

/** Returns false if it was not there. */
export async function deleteSubscription(tx: Transaction, it: Subscription): Promise<boolean> {
  const isIt = and(eq(source, it.source), it.personId ? eq(personId, it.personId) : isNull(personId))
  return (await orm(tx).delete(subscriptions).where(isIt).returning()).length > 0
}
