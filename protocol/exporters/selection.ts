// Which rows are exported. What counts is the report's rule; this adds only that a row cannot be taken back once sent.
import { groupBy, groupings, inJournalOrder } from '../usage/groups.ts'
import { overlappingUsage } from '../usage/overlap.ts'
import type { Row } from '../usage/rows.ts'

export type Verdict = 'pending' | 'held' | 'late' | 'skipped'

const day = 86_400_000

/** Usage without a total or a finish goes once its journal has been read to the end after this time. */
export function settlesAt(row: Row): number {
  return Date.parse(row.ts) + day
}

/** The groups whose other rows `judge` must know for these rows. */
export function tiesToJudge(rows: Row[]): string[] {
  const ties = new Set<string | undefined>()
  for (const row of rows) {
    ties.add(groupings.recorder(row))
    if (row.aggregationBasis === 'alternative') ties.add(groupings.execution(row))
  }
  return [...ties].filter((tie) => tie !== undefined)
}

export function finishedExecutions(rows: Row[]): string[] {
  return rows.filter((row) => row.event === 'execution_finished').flatMap((row) => groupings.execution(row) ?? [])
}

/** `known` holds the rows to be judged and all that are tied to them. `queued` are those of them that have gone. */
export function judge(known: Row[], queued: ReadonlySet<Row>): (row: Row, readToEndAt: number) => Verdict {
  const usage = known.filter((row) => row.v === 2 && row.event === 'model_usage').sort(inJournalOrder)
  const overlapping = overlappingUsage(usage)
  const finished = new Set<string | undefined>(finishedExecutions(known))
  const goneInVain = groupBy(
    usage.filter((row) => queued.has(row) && overlapping.has(row)),
    groupings.recorder,
  )

  return (row, readToEndAt) => {
    if (row.event !== 'model_usage') return 'pending'
    if (overlapping.has(row)) return 'skipped'
    if (goneInVain.get(row.recorderId ?? '')?.some((gone) => replaces(row, gone))) return 'late'
    if (row.aggregationBasis !== 'alternative' || finished.has(groupings.execution(row))) return 'pending'
    return readToEndAt >= settlesAt(row) ? 'pending' : 'held'
  }
}

function replaces(row: Row, gone: Row): boolean {
  if (row.sourceId !== undefined && row.sourceId === gone.sourceId) return true
  const sumsTurn = row.aggregationBasis === 'turn' || row.aggregationBasis === 'alternative'
  return sumsTurn && gone.aggregationBasis === 'alternative' && gone.turnId === row.turnId
}
