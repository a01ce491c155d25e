// Decides in which state each stored row enters a target's outbox, if it does at all. Nothing here writes.
import type { Transaction } from '../../db/connection.ts'
import type { Approval } from '../../db/exporters/approvals.ts'
import { type Entry, entriesOfBlocks, heldEntriesToReview, type StoredEntry } from '../../db/exporters/outbox.ts'
import { type Block, blocksById, findBlocks, type StoredRow } from '../../db/usage/rows.ts'
import { isObservable } from '../../protocol/exporters/observations.ts'
import { isTranscriptRow } from '../../protocol/usage/transcript-rows.ts'
import { findMaybeSent } from './maybe-sent.ts'
import { blocksAtOnce, finishedExecutions, groupsToJudge, judge, settlesAt } from './selection.ts'
import { advance, type ItemEvent, type Unqueued } from './states.ts'
import { blocksOfRetracted, findHistories, judgeTranscriptRow } from './transcript-selection.ts'

/** Returns a test for whether a row is an item that the approval covers. */
export function coveredBy({ since, clearedBlocks }: Approval): (block: Block, row: StoredRow) => boolean {
  const first = since?.toISOString() ?? ''
  return ({ id, device }, row) => isObservable(row) && row.ts >= first && id > (clearedBlocks[device] ?? 0)
}

export interface QueueStep {
  approval: Approval
  /** The next blocks after the approval's cursor. */
  fresh: Block[]
  /** From `readToEndByDevice`. */
  readToEnd: Map<string, number>
  /** The ids of held entries to leave alone. */
  reviewed?: number[]
}

/** Returns the entries for the fresh blocks, and for those held entries that may go now and that they replace. */
export async function newEntries(
  tx: Transaction,
  { approval, fresh, readToEnd, reviewed = [] }: QueueStep,
  now: Date,
): Promise<{ added: Entry[]; replaced: StoredEntry[] }> {
  const { targetId, projectId, generation } = approval
  const finished = finishedExecutions(rowsOf(fresh))
  const revised = await blocksOfRetracted(tx, rowsOf(fresh))
  const [held, isMaybeSent] = await Promise.all([
    heldEntriesToReview(tx, approval, { finished, revised, except: reviewed, most: blocksAtOnce }),
    findMaybeSent(tx, projectId),
  ])
  const heldOnly = held.map(({ block }) => block).filter((id) => !idsOf(fresh).includes(id))
  const open = heldOnly.length > 0 ? [...fresh, ...(await blocksById(tx, generation, heldOnly))] : fresh
  const known = [...open, ...(await findBlocks(tx, generation, groupsToJudge(rowsOf(open)), idsOf(open)))]

  const byId = new Map(known.map(({ id, rows }) => [id, rows]))
  const rowsIn = (entries: Entry[]): Set<StoredRow> =>
    new Set(entries.flatMap(({ block, places }) => places.map((place) => byId.get(block)?.[place] as StoredRow)))
  const existing = await entriesOfBlocks(tx, targetId, idsOf(known))
  const [inOutbox, wasHeld] = [rowsIn(existing), rowsIn(held)]
  const judgementOf = judge(rowsOf(known), rowsIn(existing.filter(({ state }) => state !== 'held' && state !== 'late')))
  const isCovered = coveredBy(approval)
  const histories = await findHistories(tx, targetId, rowsOf(open).filter(isTranscriptRow).filter(isObservable))

  const added = open.flatMap((block) => {
    const isFresh = fresh.includes(block)
    const readToEndAt = readToEnd.get(block.device) ?? 0
    const placesByEvent = new Map<ItemEvent, number[]>()
    block.rows.forEach((row, place) => {
      if (!wasHeld.has(row) && !(isFresh && isCovered(block, row) && !inOutbox.has(row))) return
      const judgement = isTranscriptRow(row)
        ? judgeTranscriptRow(row, histories.get(row.eventId), readToEndAt)
        : judgementOf(row, readToEndAt)
      const event = judgement === 'ready' && isMaybeSent(block, row) ? 'restored' : judgement
      if (!placesByEvent.get(event)?.push(place)) placesByEvent.set(event, [place])
    })
    return [...placesByEvent].flatMap(([event, places]) => {
      const settleTimes = event === 'not_final' && places.map((place) => settlesAt(block.rows[place] as StoredRow))
      const details = settleTimes ? { dueAt: new Date(Math.min(...settleTimes)) } : {}
      return advance(unqueued(approval, block.id, places, now), event, now, details)
    })
  })
  return { added, replaced: held }
}

// `flatMap` is slow over thousands of rows.
const rowsOf = (blocks: Block[]): StoredRow[] => ([] as StoredRow[]).concat(...blocks.map(({ rows }) => rows))
const idsOf = (blocks: Block[]): number[] => blocks.map(({ id }) => id)

function unqueued({ targetId, projectId, generation }: Approval, block: number, places: number[], now: Date): Unqueued {
  const times = { queuedAt: now, changedAt: now, dueAt: null }
  const flags = { wasSent: false, isSuspect: false, isWithdrawn: false, isCleared: false }
  return {
    targetId,
    projectId,
    generation,
    block,
    places,
    state: 'stored',
    code: null,
    reads: 0,
    names: null,
    costs: null,
    ...times,
    ...flags,
  }
}
