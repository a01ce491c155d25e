// Puts stored rows in the outbox. It follows a cursor, so an upload costs the same with any number of destinations,
// and no crash can come between storing a row and queueing it.
import { isObservable } from '../../protocol/exporters/observations.ts'
import type { Parcel, StoredParcel } from '../../protocol/exporters/parcels.ts'
import { finishedExecutions, judge, settlesAt, tiesToJudge, type Verdict } from '../../protocol/exporters/selection.ts'
import type { Queryable, Sql, Transaction } from '../connection.ts'
import { type Block, blocksAfter, blocksById, findBlocks, type StoredRow } from '../usage/rows.ts'
import { lockDestination } from './destinations.ts'
import { findDoubt, inDoubt } from './doubt.ts'
import { addParcels, parcelsOfBlocks, takeParcels } from './parcels.ts'
import { addPayloads } from './payloads.ts'

interface Approval {
  destinationId: string
  targetId: number
  projectId: string
  ledger: number
  since: Date | null
  queuedThroughBlock: number
  voidThroughBlock: Record<string, number>
}

// Some thousands of rows: a step holds the destination's lock, and the event loop.
const blocksAtOnce = 10

/** Takes one step for one Project. False if there was nothing to do. */
export async function queueSome(sql: Sql, destinationId: string, now: Date): Promise<boolean> {
  if (!(await approvalBehind(sql, destinationId))) return false
  await sql.begin(async (tx) => {
    const approval = (await lockDestination(tx, destinationId)) && (await approvalBehind(tx, destinationId))
    if (approval) await queueProject(tx, approval, now)
  })
  return true
}

/** Whether a held parcel's own laptop has read its journal to the end since the parcel fell due. */
const hasSettled = (sql: Queryable) => sql`
  held.due_at <= (
    select max(read_to_end_at) from journals where project_id = held.project_id
      and device_id = (select device_id from usage_blocks where ledger = held.ledger and id = held.block)
  )`

async function approvalBehind(sql: Queryable, destinationId: string): Promise<Approval | undefined> {
  const [approval] = await sql<Approval[]>`
    select approval.*, target_id, ledger
    from export_approvals as approval
    join destinations on destinations.id = destination_id
    join projects on projects.id = project_id
    where destination_id = ${destinationId} and (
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

async function queueProject(tx: Transaction, approval: Approval, now: Date): Promise<void> {
  const { targetId, projectId, ledger } = approval
  // Before the rows, so that every total that a laptop had sent by then is among them.
  const readToEnd = await readToEndByDevice(tx, projectId)
  const fresh = await blocksAfter(tx, ledger, approval.queuedThroughBlock, blocksAtOnce)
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
  const since = approval.since?.toISOString() ?? ''

  const parcels = open.flatMap((block) => {
    const isNew = fresh.includes(block) && block.id > (approval.voidThroughBlock[block.device] ?? 0)
    const readToEndAt = readToEnd.get(block.device) ?? 0
    const places: Record<Verdict | 'doubted', number[]> = { pending: [], doubted: [], held: [], late: [], skipped: [] }
    block.rows.forEach((row, place) => {
      const isOpen = wasHeld.has(row) || (isNew && isObservable(row) && row.ts >= since && !fenced.has(row))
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
  const queued = fresh.filter(({ id }) => parcels.some(({ block }) => block === id))
  if (queued.length > 0) await addPayloads(tx, projectId, ledger, queued)
  await addParcels(tx, parcels)
  await tx`
    update export_approvals set queued_through_block = ${fresh.at(-1)?.id ?? approval.queuedThroughBlock}
    where destination_id = ${approval.destinationId} and project_id = ${projectId}`
}

const rowsOf = (blocks: Block[]): StoredRow[] => blocks.flatMap(({ rows }) => rows)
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
      select block from usage_ties where ledger = ${ledger} and tie = any(${finished}::text[])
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
