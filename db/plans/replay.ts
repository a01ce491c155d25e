// The writes by which a decision about a Plan is made again. Each does nothing if its subject is absent.
import { and, eq, isNull, lte, sql as raw } from 'drizzle-orm'
import type { Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { spaces } from '../schema/plans.ts'
import { chargeStorage } from './storage.ts'

type SpaceState = 'closedAt' | 'frozenAt'

export async function beginSpaceState(tx: Transaction, id: string, state: SpaceState, at: Date): Promise<void> {
  await orm(tx)
    .update(spaces)
    .set(state === 'frozenAt' ? { frozenAt: at, retainedUntil: null } : { closedAt: at })
    .where(and(eq(spaces.id, id), isNull(spaces[state])))
}

/** A state that began after `at` stays. */
export async function endSpaceState(tx: Transaction, id: string, state: SpaceState, at: Date): Promise<void> {
  await orm(tx)
    .update(spaces)
    .set({ [state]: null })
    .where(and(eq(spaces.id, id), lte(spaces[state], at)))
}

/** Deletes a comment, unless `editedSince` is given and its text is at least that new. */
export async function eraseComment(tx: Transaction, id: string, editedSince?: Date): Promise<boolean> {
  const isOutdated = editedSince ? tx`coalesce(old.edited_at, '-infinity') < ${editedSince}` : tx`true`
  const [erased] = await tx<Resized[]>`
    update comments set ciphertext = null from comments as old
    where comments.id = ${id} and old.id = ${id} and old.ciphertext is not null and ${isOutdated}
    returning old.space_id, -octet_length(old.ciphertext) as bytes, -1 as comments`
  if (erased) await resizeSpace(tx, erased)
  return erased !== undefined
}

export interface Resized {
  spaceId: string
  bytes: number
  comments?: number
}

/** Updates the counts that quotas are checked against, without checking them. */
export async function resizeSpace(tx: Transaction, { spaceId, bytes, comments = 0 }: Resized): Promise<void> {
  const { storedBytes, commentCount } = spaces
  await orm(tx)
    .update(spaces)
    .set({ storedBytes: raw`${storedBytes} + ${bytes}`, commentCount: raw`${commentCount} + ${comments}` })
    .where(eq(spaces.id, spaceId))
  await chargeStorage(tx, bytes, Number.MAX_SAFE_INTEGER)
}
