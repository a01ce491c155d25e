// Decides which rows are exported. The report's rules say what counts. This adds that a sent row cannot be taken back.
import { dayMs } from '../../protocol/usage/dates.ts'
import { groupBy, groupings, inJournalOrder } from '../../protocol/usage/groups.ts'
import { overlappingUsage } from '../../protocol/usage/overlap.ts'
import type { Row } from '../../protocol/usage/rows.ts'

export type SelectionResult = 'ready' | 'not_final' | 'too_late' | 'superseded'

// A step of the queue holds up the event loop, so it takes only some thousands of rows.
export const blocksAtOnce = 10

/** A row that may still change or be replaced goes once its laptop has read to the end after this time. */
export function settlesAt(row: Row): number {
  return Date.parse(row.ts) + (row.v === 'transcript' ? 10 * 60_000 : dayMs)
}

/** Returns the ids of the groups whose rows `judge` must know, to judge these rows. */
export function groupsToJudge(rows: Row[]): string[] {
  const ids = new Set<string | undefined>()
  for (const row of rows) {
    ids.add(groupings.recorder(row))
    if (row.aggregationBasis === 'alternative') ids.add(groupings.execution(row))
  }
  return [...ids].filter((id) => id !== undefined)
}

export function finishedExecutions(rows: Row[]): string[] {
  return rows.filter((row) => row.event === 'execution_finished').flatMap((row) => groupings.execution(row) ?? [])
}

/** `known` holds the rows to be judged and all others in their groups. `queued` are those that are in the outbox. */
export function judge(known: Row[], queued: ReadonlySet<Row>): (row: Row, readToEndAt: number) => SelectionResult {
  const usage = known.filter((row) => row.v === 2 && row.event === 'model_usage').sort(inJournalOrder)
  const overlapping = overlappingUsage(usage)
  const finished = new Set<string | undefined>(finishedExecutions(known))
  const queuedButSuperseded = groupBy(
    usage.filter((row) => queued.has(row) && overlapping.has(row)),
    groupings.recorder,
  )

  return (row, readToEndAt) => {
    if (row.event !== 'model_usage') return 'ready'
    if (overlapping.has(row)) return 'superseded'
    if (queuedButSuperseded.get(row.recorderId ?? '')?.some((part) => replaces(row, part))) return 'too_late'
    if (row.aggregationBasis !== 'alternative' || finished.has(groupings.execution(row))) return 'ready'
    return readToEndAt >= settlesAt(row) ? 'ready' : 'not_final'
  }
}

function replaces(row: Row, queued: Row): boolean {
  if (row.sourceId !== undefined && row.sourceId === queued.sourceId) return true
  const sumsTurn = row.aggregationBasis === 'turn' || row.aggregationBasis === 'alternative'
  return sumsTurn && queued.aggregationBasis === 'alternative' && queued.turnId === row.turnId
}
