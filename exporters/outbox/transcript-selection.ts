// Decides which rows of transcripts are exported. A request's counts can rise after it is first stored, and a sent row
// cannot be taken back. So a row goes only when it is final, and only one of its revisions ever goes to a target.
import type { Transaction } from '../../db/connection.ts'
import { entriesOfBlocks } from '../../db/exporters/outbox.ts'
import { findRevisions } from '../../db/usage/revisions.ts'
import { blocksById } from '../../db/usage/rows.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import { type TranscriptRow, tokenCounts } from '../../protocol/usage/transcript-rows.ts'
import { blocksAtOnce, type SelectionResult, settlesAt } from './selection.ts'

/** What a target knows of one row, over all its revisions. */
export interface RowHistory {
  lastRevision: number
  /** The earlier revision that has been queued, if one has. */
  queued?: TranscriptRow
  /** Whether a revision since that one is counted as late already. */
  hasGrown?: boolean
}

export function judgeTranscriptRow(
  row: TranscriptRow,
  history: RowHistory | undefined,
  readToEndAt: number,
): SelectionResult {
  const { lastRevision = 0, queued, hasGrown } = history ?? {}
  if ((row.revision ?? 0) < lastRevision) return 'superseded'
  if (!queued) return readToEndAt >= settlesAt(row) ? 'ready' : 'not_final'
  const isGreater = tokenCounts.some((count) => (row[count] ?? 0) > (queued[count] ?? 0))
  return isGreater && !hasGrown ? 'too_late' : 'superseded'
}

/** Lists the blocks that hold a revision of a row that one of these rows retracts. */
export async function blocksOfRetracted(tx: Transaction, rows: Row[]): Promise<number[]> {
  const ids = rows.filter((row) => row.isRetraction).map(({ eventId }) => eventId as string)
  return ids.length > 0 ? (await findRevisions(tx, ids)).map(({ block }) => block) : []
}

/** Returns the histories of those rows that have more than one revision, by their ids. */
export async function findHistories(
  tx: Transaction,
  targetId: number,
  rows: TranscriptRow[],
): Promise<Map<string, RowHistory>> {
  const histories = new Map<string, RowHistory>()
  if (rows.length === 0) return histories
  const revisions = await findRevisions(tx, [...new Set(rows.map(({ eventId }) => eventId))])
  for (const { eventId, revision } of revisions) if (revision > 0) histories.set(eventId, { lastRevision: revision })

  const earlier = revisions.filter(({ eventId, revision }) => revision < (histories.get(eventId)?.lastRevision ?? 0))
  const entries = await entriesOfBlocks(tx, targetId, [...new Set(earlier.map(({ block }) => block))])
  const decided = entries.filter(({ state }) => state !== 'held')
  for (const [generation, ofGeneration] of groupBy(decided, (entry) => entry.generation)) {
    const byBlock = groupBy(ofGeneration, ({ block }) => block)
    for (const unread = [...byBlock.keys()]; unread.length > 0; ) {
      for (const block of await blocksById(tx, generation, unread.splice(-blocksAtOnce))) {
        for (const { state, places } of byBlock.get(block.id) ?? []) {
          for (const row of places.map((place) => block.rows[place] as TranscriptRow)) {
            Object.assign(histories.get(row.eventId) ?? {}, state === 'late' ? { hasGrown: true } : { queued: row })
          }
        }
      }
    }
  }
  return histories
}
