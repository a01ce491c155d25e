import type { StoredRow } from '../../../db/usage/rows.ts'
import { groupBy, groupings } from '../../../protocol/usage/groups.ts'
import { subjects } from '../subjects.ts'
import { never, type SpanFigure, type Tally, timeOf } from '../tally.ts'

export function tallyPublication(row: StoredRow, tally: Tally): void {
  if (row.planKind === 'PROJECT') return
  const isChange = row.planKind === 'PLANNED_CHANGE' && row.outcome === 'succeeded' && row.planId && row.attemptId
  tally.add(row, subjects.project, isChange ? 'publishedChanges' : 'publishedChangesExclusions')
}

export function tallyDeliveries(rows: StoredRow[], tally: Tally): void {
  for (const same of groupBy(rows, groupings.validation).values()) countLatest(same, 'validationAttempts', tally)
  for (const same of groupBy(rows, groupings.repair).values()) countLatest(same, 'repairRounds', tally)
  for (const delivery of groupBy(rows, groupings.delivery).values()) {
    const steps = byTime(delivery)
    const endings = steps.filter((row) => row.event === 'publication_confirmed' || row.event === 'workflow_abandoned')
    if (steps[0]) tally.addSpan('ongoing', { first: steps[0], last: never, superseded: endings[0] ?? never })
    countLatest(endings, 'abandoned', tally, (row) => row.event === 'workflow_abandoned')
  }
}

/** The rows count as one in a period that holds the latest of them before its end, if that one `counts`. */
function countLatest(rows: StoredRow[], figure: SpanFigure, tally: Tally, counts = (_: StoredRow) => true): void {
  byTime(rows).forEach((row, index, all) => {
    if (counts(row)) tally.addSpan(figure, { first: row, last: row, superseded: all[index + 1] ?? never })
  })
}

function byTime(rows: StoredRow[]): StoredRow[] {
  return rows.toSorted((a, b) => timeOf(a) - timeOf(b))
}
