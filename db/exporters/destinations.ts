import { and, eq, getTableColumns, sql as raw, type SQL } from 'drizzle-orm'
import type { Backoff } from '../../protocol/exporters/outbox.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { destinations, exporters } from '../schema/exporters.ts'

type Stored = typeof destinations.$inferSelect
type Revision = Pick<Stored, 'id' | 'revision'>

export type SavedCredentials = Pick<Stored, 'sealedCredentials' | 'savedKeys'>

/** A destination with its exporter, which is null if that has been removed. */
export type DestinationRow = Stored & {
  exporter: Pick<typeof exporters.$inferSelect, 'digest' | 'credentials' | 'hints' | 'canReadBack'> | null
}

export function listDestinations(sql: Queryable, condition?: SQL): Promise<DestinationRow[]> {
  const { digest, credentials, hints, canReadBack } = exporters
  return orm(sql)
    .select({ ...getTableColumns(destinations), exporter: { digest, credentials, hints, canReadBack } })
    .from(destinations)
    .leftJoin(exporters, eq(exporters.id, destinations.exporterId))
    .where(condition)
    .orderBy(raw`lower(${destinations.name})`)
}

export async function findDestination(sql: Queryable, id: string): Promise<DestinationRow | undefined> {
  return (await listDestinations(sql, eq(destinations.id, id)))[0]
}

export async function findDestinationAt(sql: Queryable, targetId: number): Promise<DestinationRow | undefined> {
  return (await listDestinations(sql, eq(destinations.targetId, targetId)))[0]
}

/** A second statement reads the destination, because it sees everything that the lock's last holder did. */
export async function lockDestination(tx: Transaction, id: string): Promise<DestinationRow | undefined> {
  await tx`select from destinations where id = ${id} for update`
  return findDestination(tx, id)
}

/** Locks every destination, including one that another transaction is still adding. */
export async function lockAllDestinations(tx: Transaction): Promise<void> {
  await tx`lock table destinations in exclusive mode`
}

/** Returns false if the name is taken. */
export async function insertDestination(tx: Transaction, added: typeof destinations.$inferInsert): Promise<boolean> {
  const inserted = await orm(tx).insert(destinations).values(added).onConflictDoNothing().returning()
  return inserted.length > 0
}

export async function updateDestination(sql: Queryable, id: string, changes: Partial<Stored>): Promise<void> {
  await orm(sql).update(destinations).set(changes).where(eq(destinations.id, id))
}

/** Starts a new revision, which forgets the failures and the waits of the last one. */
export function restartDestination(
  tx: Transaction,
  { id, revision }: Revision,
  changes: Partial<Stored>,
): Promise<void> {
  const forgotten = { backoff: null, nextReadAt: null, readProblem: null }
  return updateDestination(tx, id, { revision: revision + 1, ...forgotten, ...changes })
}

export async function deleteDestination(tx: Transaction, id: string): Promise<void> {
  await orm(tx).delete(destinations).where(eq(destinations.id, id))
}

/** Changes nothing, and returns false, if the revision or the backoff is no longer that of `before`. */
export async function replaceBackoff(
  sql: Queryable,
  before: DestinationRow,
  backoff: Backoff | null,
): Promise<boolean> {
  const isUnchanged = and(
    eq(destinations.id, before.id),
    eq(destinations.revision, before.revision),
    raw`${destinations.backoff} is not distinct from ${before.backoff && JSON.stringify(before.backoff)}::text::jsonb`,
  )
  const changed = await orm(sql).update(destinations).set({ backoff }).where(isUnchanged).returning()
  return changed.length > 0
}
