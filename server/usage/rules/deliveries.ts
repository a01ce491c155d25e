import type { StoredRow } from '../../../db/usage/rows.ts'
import { groupBy, groupings } from '../../../protocol/usage/groups.ts'
import { timeOf } from '../../../protocol/usage/prices.ts'
import type { SpanFigure, SumsBuilder } from './sums-builder.ts'

export function countPublication(row: StoredRow, builder: SumsBuilder): void {
  if (row.planKind === 'PROJECT') return
  const isChange = row.planKind === 'PLANNED_CHANGE' && row.outcome === 'succeeded' && row.planId && row.attemptId
  if (isChange) builder.count(row, 'published_change', { name: row.planId as string })
  else builder.count(row, 'unclear_publication')
}

export function countDeliveries(rows: StoredRow[], builder: SumsBuilder): void {
  for (const same of groupBy(rows, groupings.validation).values()) countLatest(same, 'validation_attempt', builder)
  for (const same of groupBy(rows, groupings.repair).values()) countLatest(same, 'repair_round', builder)
  for (const delivery of groupBy(rows, groupings.delivery).values()) {
    const steps = byTime(delivery)
    const endings = steps.filter((row) => row.event === 'publication_confirmed' || row.event === 'workflow_abandoned')
    if (steps[0]) builder.countSpan('ongoing', { first: steps[0], supersededBy: endings[0] })
    countLatest(endings, 'abandoned', builder, (row) => row.event === 'workflow_abandoned')
  }
}

/** The rows count as one in a period if the latest of them before its end lies within it, and is one that `counts`. */
function countLatest(
  rows: StoredRow[],
  figure: SpanFigure,
  builder: SumsBuilder,
  counts = (_: StoredRow) => true,
): void {
  byTime(rows).forEach((row, index, all) => {
    if (counts(row)) builder.countSpan(figure, { first: row, last: row, supersededBy: all[index + 1] })
  })
}

function byTime(rows: StoredRow[]): StoredRow[] {
  return rows.toSorted((a, b) => timeOf(a) - timeOf(b))
}
