// Giving and ending consent. Callers hold the lock on the destination.
import type { Stopped } from '../../protocol/exporters/console.ts'
import type { Parcel, StoredParcel } from '../../protocol/exporters/parcels.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'
import { inDoubt } from './doubt.ts'
import { addUnfenced, inSteps, itemsChangedBy } from './parcels.ts'

/** In a query that has `projects`. */
export const lastBlock = (sql: Queryable): Fragment =>
  sql`(select coalesce(max(id), 0) from usage_blocks where ledger = projects.ledger)`

/** The parcels that need no fence. What only a restore put in doubt is doubted again if it is ever queued again. */
const unsent = (sql: Queryable): Fragment => sql`(
  state in ('held', 'pending', 'refused') and not was_sent
  or state in ('unconfirmed', 'resending', 'pending') and code = ${inDoubt.code}
)`

/** A Project that is approved already keeps its boundary, unless `since` is null. */
export async function approveProjects(
  tx: Transaction,
  destinationId: string,
  projectIds: string[],
  since: Date | null,
): Promise<void> {
  await tx`
    insert into export_approvals (destination_id, project_id, since, queued_through_block)
    select ${destinationId}, id, ${since}::timestamptz, ${since ? lastBlock(tx) : tx`0`}
    from projects where id = any(${projectIds}::uuid[])
    on conflict (destination_id, project_id) do update set since = null, queued_through_block = 0
    where excluded.since is null and export_approvals.since is not null`
}

export async function approvedProjects(sql: Queryable, destinationId: string): Promise<string[]> {
  const rows = await sql<{ projectId: string }[]>`
    select project_id from export_approvals where destination_id = ${destinationId}`
  return rows.map(({ projectId }) => projectId)
}

export async function withdrawProjects(
  tx: Transaction,
  { id, targetId }: { id: string; targetId: number },
  projectIds: string[],
): Promise<Stopped> {
  await tx`delete from export_approvals where destination_id = ${id} and project_id = any(${projectIds}::uuid[])`
  return dropUnsent(tx, tx`${targetId} in (target_id, returns_to) and project_id = any(${projectIds}::uuid[])`)
}

/** If consent began before `since`, it now begins then, and what waits is queued again by that rule. */
export async function postponeConsent(
  tx: Transaction,
  { id, targetId }: { id: string; targetId: number },
  projectId: string,
  since: Date,
): Promise<void> {
  const postponed = await tx`
    update export_approvals set since = ${since}, queued_through_block = 0
    where destination_id = ${id} and project_id = ${projectId} and (since is null or since < ${since})`
  if (postponed.count > 0) await dropUnsent(tx, tx`target_id = ${targetId} and project_id = ${projectId}`)
}

/** What was never sent goes, fence and all. What was to be sent again is unconfirmed again. */
export async function dropUnsent(tx: Transaction, which: Fragment): Promise<Stopped> {
  const stopped = { dropped: 0, wasInFlight: false }
  const unsettled = tx`${which} and state not in ('accepted', 'confirmed', 'rejected', 'late')`
  for (const some of await inSteps(tx, unsettled)) {
    const inFlight = await tx`update export_parcels set returns_to = null where ${some} and state = 'sending'`
    stopped.wasInFlight ||= inFlight.count > 0
    stopped.dropped += await itemsChangedBy(
      tx,
      tx`delete from export_parcels where ${some} and ${unsent(tx)}
        returning case when state <> 'held' and not was_sent then size end as size`,
    )
    await tx`
      update export_parcels set state = 'unconfirmed', code = coalesce(code, 'uncertain'), due_at = changed_at
      where ${some} and state in ('pending', 'refused', 'resending')`
  }
  return stopped
}

/** Moves the never-sent items to another target, and so too those of a call in flight that turn out not to be taken. */
export async function carryOver(
  tx: Transaction,
  from: number,
  to: number,
  now: Date,
): Promise<Stopped & { carried: number }> {
  let carried = 0
  for (const some of await inSteps(tx, tx`target_id = ${from} and ${unsent(tx)}`)) {
    const parcels = await tx<StoredParcel[]>`delete from export_parcels where ${some} returning *`
    const afresh = parcels.map((it): Parcel => {
      if (it.state === 'held') return it
      return it.wasSent
        ? { ...it, ...inDoubt, reads: 0, dueAt: now }
        : { ...it, state: 'pending', code: null, dueAt: now }
    })
    carried += await addUnfenced(tx, to, afresh)
  }
  const inFlight = await tx`update export_parcels set returns_to = ${to} where returns_to = ${from}`
  await dropUnsent(tx, tx`target_id = ${from} and state <> 'sending'`)
  return { dropped: 0, carried, wasInFlight: inFlight.count > 0 }
}

/** Has the queue look at a block again: consent may have come back while its dropped rows were in flight. */
export async function rewindQueue(tx: Transaction, { targetId, projectId, block }: StoredParcel): Promise<void> {
  // The target may have another destination by now, whose queue must not move its cursor past this.
  await tx`select from destinations where target_id = ${targetId} for update`
  await tx`
    update export_approvals set queued_through_block = least(queued_through_block, ${block - 1})
    where project_id = ${projectId} and destination_id = (select id from destinations where target_id = ${targetId})`
}
