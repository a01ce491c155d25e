// Decides in which state each of a Project's stored rows enters a destination's outbox, if at all.
import { isObservable } from '../../protocol/exporters/observations.ts'
import type { Parcel, StoredParcel } from '../../protocol/exporters/parcels.ts'
import { finishedExecutions, judge, settlesAt, tiesToJudge, type Verdict } from '../../protocol/exporters/selection.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'
import { type Block, blocksById, findBlocks, type StoredRow, tiedBlocks } from '../usage/rows.ts'
import type { VoidBlocks } from './clears.ts'
import { findDoubt, inDoubt } from './doubt.ts'
import { parcelsOfBlocks, takeParcels } from './parcels.ts'

export interface Approval {
  destinationId: string
  targetId: number
  projectId: string
  ledger: number
  since: Date | null
  queuedThroughBlock: number
  voidThroughBlock: VoidBlocks
}

// Some thousands of rows: a step holds the event loop.
export const blocksAtOnce = 10

/** Tells which rows are items that may go. */
export function consentOf({ since, voidThroughBlock }: Approval): (block: Block, row: StoredRow) => boolean {
  const first = since?.toISOString() ?? ''
  return ({ id, device }, row) => isObservable(row) && row.ts >= first && id > (voidThroughBlock[device] ?? 0)
}

/** Whether a held parcel's own laptop has read its journal to the end since the parcel fell due. */
export const hasSettled = (sql: Queryable): Fragment => sql`
  held.due_at <= (
    select max(read_to_end_at) from journals where project_id = held.project_id
      and device_id = (select device_id from usage_blocks where ledger = held.ledger and id = held.block)
  )`

/** The rows of the fresh blocks, and the held ones that may go now. */
export async function sortIntoParcels(
  tx: Transaction,
  approval: Approval,
  fresh: Block[],
  readToEnd: Map<string, number>,
  now: Date,
): Promise<Parcel[]> {
  const { targetId, projectId, ledger } = approval
  const [held, isInDoubt] = await Promise.all([
    takeHeld(tx, approval, finishedExecutions(rowsOf(fresh))),
    findDoubt(tx, projectId),
  ])
  const heldOnly = held.map(({ block }) => block).filter((id) => !idsOf(fresh).includes(id))
  const open = heldOnly.length > 0 ? [...fresh, ...(await blocksById(tx, ledger, heldOnly))] : fresh
  const known = [...open, ...(await findBlocks(tx, ledger, tiesToJudge(rowsOf(open)), idsOf(open)))]

  const byId = new Map(known.map(({ id, rows }) => [id, rows]))
  const rowsIn = (parcels: Parcel[]): Set<StoredRow> =>
    new Set(parcels.flatMap(({ block, places }) => places.map((place) => byId.get(block)?.[place] as StoredRow)))
  const existing = await parcelsOfBlocks(tx, targetId, idsOf(known))
  const [fenced, wasHeld] = [rowsIn(existing), rowsIn(held)]
  const verdictOf = judge(rowsOf(known), rowsIn(existing.filter(({ state }) => state !== 'held' && state !== 'late')))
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

// Not `flatMap`, which is slow over thousands of rows.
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
