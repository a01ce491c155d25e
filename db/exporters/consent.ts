// Giving and ending consent. Callers hold the lock on the destination, except where a function takes it.
import type { Stopped } from '../../protocol/exporters/console.ts'
import type { Parcel, StoredParcel } from '../../protocol/exporters/parcels.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'
import { inDoubt } from './doubt.ts'
import { addUnfenced, inSteps, isResendable, itemsChangedBy } from './parcels.ts'

const lastBlock = (sql: Queryable): Fragment =>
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
async function dropUnsent(tx: Transaction, which: Fragment): Promise<Stopped> {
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

/** Also one that is being added. */
async function lockAllDestinations(tx: Transaction): Promise<void> {
  await tx`lock table destinations in exclusive mode`
}

/** For a clear on the server. Only the fences stay. Returns whether a call was in flight. */
export async function cancelProjectExports(tx: Transaction, projectId: string): Promise<boolean> {
  await lockAllDestinations(tx)
  const { wasInFlight } = await dropUnsent(tx, tx`project_id = ${projectId}`)
  for (const some of await inSteps(tx, tx`project_id = ${projectId} and ledger is not null`)) {
    await tx`
      update export_parcels set ledger = null, names = null, due_at = case when state = 'sending' then due_at end
      where ${some}`
  }
  return wasInFlight
}

/** For a clear on a laptop: none of the rows that it has sent so far will go, queued or not. */
export async function cancelDeviceExports(tx: Transaction, projectId: string, deviceId: string): Promise<void> {
  await lockAllDestinations(tx)
  const deviceIds = await connectionsOfLaptop(tx, deviceId)
  await tx`
    update export_approvals
    set void_through_block = void_through_block
      || (select jsonb_object_agg(device, ${lastBlock(tx)}) from unnest(${deviceIds}::text[]) as device)
    from projects where projects.id = project_id and project_id = ${projectId}`
  const itsOwn = tx`project_id = ${projectId} and exists (
    select from usage_blocks where ledger = export_parcels.ledger and id = block and device_id = any(${deviceIds}::uuid[])
  )`
  await dropUnsent(tx, itsOwn)
  for (const some of await inSteps(tx, tx`${itsOwn} and ${isResendable(tx)}`)) {
    await tx`update export_parcels set code = 'cleared', due_at = null where ${some}`
  }
}

/** Each invite makes a laptop a new device. An earlier one has been silent since, and has its name or its journals. */
async function connectionsOfLaptop(tx: Transaction, deviceId: string): Promise<string[]> {
  const earlier = await tx<{ id: string }[]>`
    select other.id from devices as own join devices as other using (person_id)
    where own.id = ${deviceId} and other.last_seen_at < own.connected_at and (
      other.name = own.name or exists (
        select from history_cursors as theirs join history_cursors as ours using (history)
        where theirs.device_id = other.id and ours.device_id = own.id
      )
    )`
  return [deviceId, ...earlier.map(({ id }) => id)]
}
