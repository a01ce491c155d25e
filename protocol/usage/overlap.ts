import { groupBy, groupings } from './groups.ts'
import type { Row } from './rows.ts'

/** The usage rows that must not count, because other rows cover the same usage. `rows` are in journal order. */
export function overlappingUsage(rows: Row[]): Set<Row> {
  const overlapping = new Set<Row>()
  for (const recorded of groupBy(rows, groupings.recorder).values()) {
    if (recorded.length === 1) continue
    for (const sameSource of groupBy(recorded, (row) => row.sourceId).values()) {
      for (const repeat of sameSource.slice(1)) overlapping.add(repeat)
    }
    const distinct = recorded.filter((row) => !overlapping.has(row))
    for (const turn of groupBy(distinct, (row) => row.turnId ?? '').values()) {
      for (const row of needlessAlternatives(turn)) overlapping.add(row)
    }
  }
  return overlapping
}

/** Claude CLI reports a turn's usage in three ways. Its total counts, else its rows by request, else those by model. */
function needlessAlternatives(turn: Row[]): Row[] {
  const alternatives = turn.filter((row) => row.aggregationBasis === 'alternative')
  if (turn.some((row) => row.aggregationBasis === 'turn')) return alternatives
  const perModel = alternatives.filter((row) => row.sourceId?.startsWith('claude_model_'))
  if (perModel.length < alternatives.length) return perModel
  // These are running totals, so the last result holds all before it.
  const lastResult = perModel.reduce((last, row) => Math.max(last, resultNumber(row)), 0)
  return perModel.filter((row) => resultNumber(row) < lastResult)
}

function resultNumber({ sourceId = '' }: Row): number {
  return Number(/:(\d+)$/.exec(sourceId)?.[1] ?? 1)
}
