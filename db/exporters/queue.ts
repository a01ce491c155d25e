// Puts stored rows in the outbox. It follows a cursor, so an upload costs the same with any number of destinations,
// and no crash can come between storing a row and queueing it.
import { isDeepStrictEqual } from 'node:util'
import { isObservable } from '../../protocol/exporters/observations.ts'
import type { Parcel, StoredParcel } from '../../protocol/exporters/parcels.ts'
import { finishedExecutions, judge, settlesAt, tiesToJudge, type Verdict } from '../../protocol/exporters/selection.ts'
import type { Queryable, Sql, Transaction } from '../connection.ts'
import { type Block, blocksAfter, blocksById, findBlocks, type StoredRow, tiedBlocks } from '../usage/rows.ts'
import { lockDestination } from './destinations.ts'
import { findDoubt, inDoubt } from './doubt.ts'
import { addParcels, parcelsOfBlocks, takeParcels } from './parcels.ts'
import { addPayloads, makePayloads } from './payloads.ts'

interface Approval {
  destinationId: string
  targetId: number
  projectId: string
  ledger: number
  since: Date | null
  queuedThroughBlock: number
  voidThroughBlock: Record<string, number>
}

// Some thousands of rows: a step holds the event loop.
const blocksAtOnce = 10
const queueLock = 0x71756575

/** Takes one step for one Project. False if there was nothing to do. */
export async function queueSome(sql: Sql, destinationId: string, now: Date): Promise<boolean> {
  if (!(await isBehind(sql, destinationId))) return false
  await sql.begin(async (tx) => {
    // Others who queue wait here. Sends go on during the slow part, which needs no lock on the destination.
    await tx`select pg_advisory_xact_lock(${queueLock}, hashtext(${destinationId}))`
    const approval = await approvalBehind(tx, destinationId)
    if (!approval) return
    const { projectId, ledger } = approval
    // Before the rows, so that every total that a laptop had sent by then is among them.
    const readToEnd = await readToEndByDevice(tx, projectId)
    const fresh = await blocksAfter(tx, ledger, approval.queuedThroughBlock, blocksAtOnce)
    const isCovered = consentOf(approval)
    const covered = fresh.filter((block) => block.rows.some((row) => isCovered(block, row)))
    const payloads = await makePayloads(tx, approval, covered)

    await lockDestination(tx, destinationId)
    if (!isDeepStrictEqual(approval, await approvalBehind(tx, destinationId, projectId))) return
    const parcels = await sortIntoParcels(tx, approval, fresh, readToEnd, now)
    await Promise.all([
      addPayloads(tx, ledger, payloads),
      addParcels(tx, parcels),
      tx`
        update export_approvals set queued_through_block = ${fresh.at(-1)?.id ?? approval.queuedThroughBlock}
        where destination_id = ${destinationId} and project_id = ${projectId}`,
    ])
  })
  return true
}

/** Whether it has stored rows that are not queued yet. */
export async function isBehind(sql: Queryable, destinationId: string): Promise<boolean> {
  return (await approvalBehind(sql, destinationId)) !== undefined
}

/** Tells which rows are items that may go. */
function consentOf({ since, voidThroughBlock }: Approval): (block: Block, row: StoredRow) => boolean {
  const first = since?.toISOString() ?? ''
  return ({ id, device }, row) => isObservable(row) && row.ts >= first && id > (voidThroughBlock[device] ?? 0)
}

/** Whether a held parcel's own laptop has read its journal to the end since the parcel fell due. */
const hasSettled = (sql: Queryable) => sql`
  held.due_at <= (
    select max(read_to_end_at) from journals where project_id = held.project_id
      and device_id = (select device_id from usage_blocks where ledger = held.ledger and id = held.block)
  )`

async function approvalBehind(
  sql: Queryable,
  destinationId: string,
  projectId?: string,
): Promise<Approval | undefined> {
  const [approval] = await sql<Approval[]>`
    select approval.*, target_id, ledger
    from export_approvals as approval
    join destinations on destinations.id = destination_id
    join projects on projects.id = project_id
    where destination_id = ${destinationId} and project_id = coalesce(${projectId ?? null}, project_id) and (
      queued_through_block < (select max(id) from usage_blocks where ledger = projects.ledger)
      or project_id = any(array(
        select project_id from export_parcels as held
        where target_id = (select target_id from destinations where id = ${destinationId})
          and state = 'held' and ${hasSettled(sql)}
      ))
    )
    order by queued_through_block desc limit 1`
  return approval
}

/** The rows of the fresh blocks, and the held ones that may go now. */
async function sortIntoParcels(
  tx: Transaction,
  approval: Approval,
  fresh: Block[],
  readToEnd: Map<string, number>,
  now: Date,
): Promise<Parcel[]> {
  const { targetId, projectId, ledger } = approval
  const held = await takeHeld(tx, approval, finishedExecutions(rowsOf(fresh)))
  const heldOnly = held.map(({ block }) => block).filter((id) => !idsOf(fresh).includes(id))
  const open = [...fresh, ...(await blocksById(tx, ledger, heldOnly))]
  const known = [...open, ...(await findBlocks(tx, ledger, tiesToJudge(rowsOf(open)), idsOf(open)))]

  const byId = new Map(known.map(({ id, rows }) => [id, rows]))
  const rowsIn = (parcels: Parcel[]): Set<StoredRow> =>
    new Set(parcels.flatMap(({ block, places }) => places.map((place) => byId.get(block)?.[place] as StoredRow)))
  const existing = await parcelsOfBlocks(tx, targetId, idsOf(known))
  const [fenced, wasHeld] = [rowsIn(existing), rowsIn(held)]
  const verdictOf = judge(rowsOf(known), rowsIn(existing.filter(({ state }) => state !== 'held' && state !== 'late')))
  const isInDoubt = await findDoubt(tx, projectId)
  const isCovered = consentOf(approval)

  return open.flatMap((block) => {
    const isFresh = fresh.includes(block)
    const readToEndAt = readToEnd.get(block.device) ?? 0
    const places: Record<Verdict | 'doubted', number[]> = { pending: [], doubted: [], held: [], late: [], skipped: [] }
    block.rows.forEach((row, place) => {
      const isOpen = wasHeld.has(row) || (isFresh && isCovered(block, row) && !fenced.has(row))
      if (!isOpen) return
      const verdict = verdictOf(row, readToEndAt)
      places[verdict === 'pending' && isInDoubt(block, row) ? 'doubted' : verdict].push(place)
    })
    const firstToSettle = Math.min(...places.held.map((place) => settlesAt(block.rows[place] as StoredRow)))
    const parcel = newParcel(approval, block.id, now)
    const parts: Parcel[] = [
      { ...parcel, state: 'pending', places: places.pending, dueAt: now },
      { ...parcel, ...inDoubt, places: places.doubted, dueAt: now },
      { ...parcel, state: 'held', places: places.held, dueAt: new Date(firstToSettle) },
      { ...parcel, state: 'late', places: places.late, dueAt: null },
    ]
    return parts.filter((part) => part.places.length > 0)
  })
}

// Not `flatMap`, which takes ten times as long.
const rowsOf = (blocks: Block[]): StoredRow[] => ([] as StoredRow[]).concat(...blocks.map(({ rows }) => rows))
const idsOf = (blocks: Block[]): number[] => blocks.map(({ id }) => id)

function newParcel({ targetId, projectId, ledger }: Approval, block: number, now: Date) {
  const untried = { code: null, reads: 0, wasSent: false, isSuspect: false, returnsTo: null, names: null }
  return { targetId, projectId, ledger, block, queuedAt: now, changedAt: now, ...untried }
}

/** The held parcels that may go now: by these finishes, or by time. */
async function takeHeld(tx: Transaction, approval: Approval, finished: string[]): Promise<StoredParcel[]> {
  const { targetId, projectId, ledger } = approval
  const held = tx`
    select id from export_parcels as held where target_id = ${targetId} and state = 'held' and project_id = ${projectId}`
  const due = await tx<{ id: number }[]>`
    (${held} and ${hasSettled(tx)} limit ${blocksAtOnce})
    union ${held} and block = any(array(
      ${tiedBlocks(tx, ledger, finished)}
    ))`
  const ids = due.map(({ id }) => id)
  return ids.length > 0 ? takeParcels(tx, ids, 'held') : []
}

async function readToEndByDevice(tx: Transaction, projectId: string): Promise<Map<string, number>> {
  const journals = await tx<{ deviceId: string; at: Date }[]>`
    select device_id, max(read_to_end_at) as at from journals
    where project_id = ${projectId} and read_to_end_at is not null group by 1`
  return new Map(journals.map(({ deviceId, at }) => [deviceId, at.getTime()]))
}
