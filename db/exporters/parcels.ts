// The outbox. Callers hold the lock on the destination.
import type { ItemState, Parcel, StoredParcel } from '../../protocol/exporters/parcels.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'

const parcelsAtOnce = 5000

/** Splits a condition into ones that each match few enough parcels for a statement to end well within its time limit. */
export async function inSteps(tx: Transaction, which: Fragment): Promise<Fragment[]> {
  const steps = await tx<{ first: number; last: number }[]>`
    select min(id) as first, max(id) as last
    from (select id, row_number() over (order by id) from export_parcels where ${which}) as numbered
    group by row_number / ${parcelsAtOnce}`
  return steps.map(({ first, last }) => tx`id between ${first} and ${last} and ${which}`)
}

/** Runs a statement that returns the `size` of each parcel that it changes, and adds them up. */
export async function itemsChangedBy(tx: Transaction, statement: Fragment): Promise<number> {
  const [{ items }] = await tx<[{ items: number }]>`
    with changed as (${statement}) select coalesce(sum(size), 0) as items from changed`
  return items
}

export async function addParcels(tx: Transaction, parcels: Parcel[]): Promise<number[]> {
  if (parcels.length === 0) return []
  const added = await tx<{ id: number }[]>`
    insert into export_parcels (
      target_id, project_id, ledger, block, places, state, code, queued_at, changed_at, due_at,
      reads, was_sent, is_suspect, returns_to, names
    )
    select * from json_to_recordset(${JSON.stringify(parcels)}::text::json) as given (
      "targetId" int, "projectId" uuid, ledger int, block bigint, places int2[], state text, code text,
      "queuedAt" timestamptz, "changedAt" timestamptz, "dueAt" timestamptz,
      reads int2, "wasSent" bool, "isSuspect" bool, "returnsTo" int, names jsonb
    )
    returning id`
  return added.map(({ id }) => id)
}

/** As `addParcels`, but without the rows that their target has in any state. */
export async function addUnfenced(tx: Transaction, targetId: number, parcels: Parcel[]): Promise<number> {
  const blocks = parcels.map(({ block }) => block)
  const fenced = new Set<string>()
  for (const { block, places } of await parcelsOfBlocks(tx, targetId, blocks)) {
    for (const place of places) fenced.add(`${block} ${place}`)
  }
  const unfenced = parcels
    .map((it) => ({ ...it, targetId, places: it.places.filter((place) => !fenced.has(`${it.block} ${place}`)) }))
    .filter(({ places }) => places.length > 0)
  await addParcels(tx, unfenced)
  return countItems(unfenced.filter(({ state }) => state === 'pending'))
}

function countItems(parcels: Pick<Parcel, 'places'>[]): number {
  return parcels.reduce((sum, { places }) => sum + places.length, 0)
}

export async function parcelsOfBlocks(tx: Transaction, targetId: number, blocks: number[]): Promise<StoredParcel[]> {
  return tx`select * from export_parcels where target_id = ${targetId} and block = any(${blocks}::bigint[])`
}

/** Deletes and returns those that are still in that state. */
export async function takeParcels(tx: Transaction, ids: number[], state: ItemState): Promise<StoredParcel[]> {
  return tx`delete from export_parcels where id = any(${ids}::bigint[]) and state = ${state} returning *`
}

/** The first in line, as many as hold `items`. The last may hold more. With `dueBy` null, any time will do. */
export async function firstParcels(
  tx: Transaction,
  { targetId, state, dueBy }: { targetId: number; state: ItemState; dueBy: Date | null },
  items: number,
): Promise<StoredParcel[]> {
  // Recursive, to stop at the last that is needed: a parcel holds one item, or hundreds.
  const inLine = tx`
    target_id = ${targetId} and state = ${state} and due_at <= coalesce(${dueBy}::timestamptz, 'infinity')`
  return tx`
    with recursive line as (
      (select *, size::int as through from export_parcels where ${inLine} order by due_at, block, id limit 1)
      union all
      select next.*, through + next.size from line, lateral (
        select * from export_parcels where ${inLine} and (due_at, block, id) > (line.due_at, line.block, line.id)
        order by due_at, block, id limit 1
      ) as next where through < ${items}
    )
    select * from line`
}

export type DueTimes = Record<'pending' | 'sending' | 'accepted' | 'unconfirmed' | 'resending', Date | null>

/** The earliest `dueAt` in each state. */
export async function dueTimes(sql: Queryable, targetId: number): Promise<DueTimes> {
  const first = (state: keyof DueTimes) => sql`
    (select min(due_at) from export_parcels where target_id = ${targetId} and state = ${state}) as ${sql(state)}`
  const [times] = await sql<[DueTimes]>`
    select ${first('pending')}, ${first('sending')}, ${first('accepted')}, ${first('unconfirmed')}, ${first('resending')}`
  return times
}

/** The new code of a call that may have arrived. A clear on its laptop outweighs the cause. */
export const unlessCleared = (sql: Queryable, code: string): Fragment =>
  sql`case when code = 'cleared' then code else ${code} end`

/** The calls of a lost sidecar may have arrived. Without a target, this is for those that have no destination. */
export async function strandLostCalls(sql: Queryable, now: Date, targetId?: number): Promise<void> {
  const targets =
    targetId === undefined
      ? sql`any(array(select id from export_targets except select target_id from destinations))`
      : targetId
  await sql`
    update export_parcels set
      state = 'unconfirmed', code = ${unlessCleared(sql, 'process_lost')}, changed_at = ${now}, returns_to = null, was_sent = true,
      due_at = case when ledger is not null then ${now}::timestamptz end
    where target_id = ${targets} and state = 'sending' and due_at <= ${now}`
}

export function resumeRefused(tx: Transaction, targetId: number, now: Date): Promise<number> {
  return itemsChangedBy(
    tx,
    tx`update export_parcels set state = 'pending', due_at = ${now} where target_id = ${targetId} and state = 'refused'
      returning size`,
  )
}

/** Not those that read back with other values, since they are there, nor those that were cleared on their laptop. */
export const isResendable = (sql: Queryable): Fragment =>
  sql`(state = 'unconfirmed' and code not in ('mismatch', 'cleared'))`

/** Only those of Projects that are still approved. */
export async function markForResend(
  tx: Transaction,
  destinationId: string,
  targetId: number,
  now: Date,
): Promise<number> {
  const which = tx`
    target_id = ${targetId} and ledger is not null and ${isResendable(tx)}
    and project_id in (select project_id from export_approvals where destination_id = ${destinationId})`
  let marked = 0
  for (const some of await inSteps(tx, which)) {
    const marking = tx`update export_parcels set state = 'resending', due_at = ${now} where ${some} returning size`
    marked += await itemsChangedBy(tx, marking)
  }
  return marked
}
