// The queries of the outbox. None of them chooses a state: an entry is changed by taking it out and adding it again.
// Writers hold the lock on the destination.
import type { ClearedBlocks, ItemState } from '../../protocol/exporters/outbox.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'
import type { exportOutbox } from '../schema/exporters.ts'
import { blocksOfGroups } from '../usage/rows.ts'

export type StoredEntry = Omit<typeof exportOutbox.$inferSelect, 'size'>
export type Entry = Omit<StoredEntry, 'id'>

/** Selects the entries that meet every condition that is given. */
export interface EntryScope {
  states: readonly ItemState[]
  targetId?: number
  projectIds?: string[]
  dueBy?: Date
  clearedBlocks?: ClearedBlocks
}

// A statement on this many entries ends well within its time limit.
const entriesAtOnce = 5000

function conditionOf(tx: Transaction, { states, targetId, projectIds, dueBy, clearedBlocks }: EntryScope): Fragment {
  const conditions = [
    targetId !== undefined && tx`target_id = ${targetId}`,
    projectIds && tx`project_id = any(${projectIds}::uuid[])`,
    dueBy && tx`due_at <= ${dueBy}`,
    clearedBlocks &&
      tx`exists (
        select from usage_blocks where generation = export_outbox.generation and id = block
          and id <= (${JSON.stringify(clearedBlocks)}::text::jsonb ->> device_id::text)::bigint
      )`,
  ]
  const inStates = tx`state = any(${states}::text[])`
  return conditions.reduce<Fragment>((all, next) => (next ? tx`${all} and ${next}` : all), inStates)
}

/** Splits a scope into conditions that each match at most `entriesAtOnce` entries. */
async function pagesOf(tx: Transaction, scope: EntryScope): Promise<Fragment[]> {
  const pages = await tx<{ first: number; last: number }[]>`
    select min(id) as first, max(id) as last
    from (select id, row_number() over (order by id) from export_outbox where ${conditionOf(tx, scope)}) as numbered
    group by row_number / ${entriesAtOnce}`
  return pages.map(({ first, last }) => tx`id between ${first} and ${last} and ${conditionOf(tx, scope)}`)
}

/** Deletes and yields the entries of a scope, some thousands at a time. */
export async function* takeScope(tx: Transaction, scope: EntryScope): AsyncGenerator<StoredEntry[]> {
  for (const page of await pagesOf(tx, scope)) {
    yield await tx<StoredEntry[]>`delete from export_outbox where ${page} returning *`
  }
}

/** Returns how many entries it deleted. */
export async function deleteScope(tx: Transaction, scope: EntryScope): Promise<number> {
  let deleted = 0
  for (const page of await pagesOf(tx, scope)) deleted += (await tx`delete from export_outbox where ${page}`).count
  return deleted
}

/** Deletes and returns those of the entries that are still in that state. */
export function takeEntries(tx: Transaction, entries: StoredEntry[], state: ItemState): Promise<StoredEntry[]> {
  const ids = entries.map(({ id }) => id)
  return tx`delete from export_outbox where id = any(${ids}::bigint[]) and state = ${state} returning *`
}

/** Returns the entries' ids. With `keepsIds` they are the old ones, by which a call under way finds its entries again. */
export async function addEntries(tx: Transaction, entries: Entry[], { keepsIds = false } = {}): Promise<number[]> {
  if (entries.length === 0) return []
  const added = await tx<{ id: number }[]>`
    insert into export_outbox (
      id, target_id, project_id, generation, block, places, state, code, queued_at, changed_at, due_at,
      reads, was_sent, is_suspect, is_withdrawn, is_cleared, names, costs
    )
    select case when ${keepsIds} then id else nextval('export_outbox_id_seq') end,
      "targetId", "projectId", generation, block, places, state, code, "queuedAt", "changedAt", "dueAt",
      reads, "wasSent", "isSuspect", "isWithdrawn", "isCleared", names, costs
    from json_to_recordset(${JSON.stringify(entries)}::text::json) as given (
      id bigint, "targetId" int, "projectId" uuid, generation int, block bigint, places int2[], state text, code text,
      "queuedAt" timestamptz, "changedAt" timestamptz, "dueAt" timestamptz,
      reads int2, "wasSent" bool, "isSuspect" bool, "isWithdrawn" bool, "isCleared" bool, names jsonb, costs jsonb
    )
    returning id`
  return added.map(({ id }) => id)
}

export function entriesOfBlocks(tx: Transaction, targetId: number, blocks: number[]): Promise<StoredEntry[]> {
  return tx`select * from export_outbox where target_id = ${targetId} and block = any(${blocks}::bigint[])`
}

export function takeBlocks(tx: Transaction, targetId: number, blocks: number[]): Promise<StoredEntry[]> {
  return tx`delete from export_outbox where target_id = ${targetId} and block = any(${blocks}::bigint[]) returning *`
}

export async function hasEntries(sql: Queryable, targetId: number, states: ItemState[]): Promise<boolean> {
  const found =
    await sql`select from export_outbox where target_id = ${targetId} and state = any(${states}::text[]) limit 1`
  return found.length > 0
}

/** Whether anything may have arrived at the target. That includes items which wait to be resent. */
export async function mayHaveReceived(tx: Transaction, targetId: number): Promise<boolean> {
  const found =
    await tx`select from export_outbox where target_id = ${targetId} and (was_sent or state = 'sending') limit 1`
  return found.length > 0
}

/** Returns the first entries in line, as many as it takes to hold `items`. With `dueBy` null, any time will do. */
export function firstEntries(
  tx: Transaction,
  { targetId, state, dueBy }: { targetId: number; state: ItemState; dueBy: Date | null },
  items: number,
): Promise<StoredEntry[]> {
  // The query is recursive so that it can stop at the last entry needed: an entry may hold one item, or hundreds.
  const inLine = tx`
    target_id = ${targetId} and state = ${state} and due_at <= coalesce(${dueBy}::timestamptz, 'infinity')`
  return tx`
    with recursive line as (
      (select *, size::int as through from export_outbox where ${inLine} order by due_at, block, id limit 1)
      union all
      select next.*, through + next.size from line, lateral (
        select * from export_outbox where ${inLine} and (due_at, block, id) > (line.due_at, line.block, line.id)
        order by due_at, block, id limit 1
      ) as next where through < ${items}
    )
    select * from line`
}

/** Returns the earliest due time in each of the states, in milliseconds. It is infinite if nothing is due. */
export async function dueTimes(sql: Queryable, targetId: number, states: readonly ItemState[]): Promise<number[]> {
  const times = await sql<{ at: Date | null }[]>`
    select (select min(due_at) from export_outbox where target_id = ${targetId} and state = wanted) as at
    from unnest(${states}::text[]) as wanted`
  return times.map(({ at }) => at?.getTime() ?? Number.POSITIVE_INFINITY)
}

/** Lists the targets that have no destination any more, and a call whose time has run out. */
export async function revokedTargetsWithLostCalls(sql: Queryable, now: Date): Promise<number[]> {
  const targets = await sql<{ targetId: number }[]>`
    select distinct target_id from export_outbox
    where target_id = any(array(select target_id from export_addresses except select target_id from destinations))
      and state = 'sending' and due_at <= ${now}`
  return targets.map(({ targetId }) => targetId)
}

/**
 * When a device last said that it had sent all of a Project, by its own clock, which dates the rows. A revoked device
 * will never say so again, so any other's word counts for it: a laptop that connects anew is a new device.
 */
export const readToEndAt = (sql: Queryable, projectId: Fragment, deviceId: Fragment): Fragment => sql`(
  select max(read_to_end_at + clock_ahead_ms * interval '1 millisecond') from journals, devices as sender
  where project_id = ${projectId} and sender.id = ${deviceId} and (device_id = sender.id or sender.revoked_at is not null)
)`

/** Whether the laptop that sent the entry `held` has read to the end since the entry fell due. */
export function hasSettled(sql: Queryable): Fragment {
  const deviceId = sql`(select device_id from usage_blocks where generation = held.generation and id = held.block)`
  return sql`held.due_at <= ${readToEndAt(sql, sql`held.project_id`, deviceId)}`
}

/**
 * Lists the held entries that may leave that state now: those of the finished executions, and up to `most` that have
 * settled or are in the blocks of `revised` rows.
 */
export function heldEntriesToReview(
  tx: Transaction,
  { targetId, projectId, generation }: Pick<Entry, 'targetId' | 'projectId' | 'generation'>,
  { finished, revised, except, most }: { finished: string[]; revised: number[]; except: number[]; most: number },
): Promise<StoredEntry[]> {
  const held = tx`
    select * from export_outbox as held
    where target_id = ${targetId} and state = 'held' and project_id = ${projectId} and id <> all(${except}::bigint[])`
  return tx`
    (${held} and (block = any(${revised}::bigint[]) or ${hasSettled(tx)}) limit ${most})
    union ${held} and block = any(array(${blocksOfGroups(tx, generation, finished)}))`
}
