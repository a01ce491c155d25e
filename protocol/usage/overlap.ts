import { groupBy, groupings } from './groups.ts'
import type { Row } from './rows.ts'

/** The usage rows that must not count, because other rows cover the same usage. `rows` are in journal order. */
export function overlappingUsage(rows: Row[]): Set<Row> {
  const overlapping = new Set<Row>()
  for (const recorded of groupBy(rows, groupings.recorder).values()) {
    for (const sameSource of groupBy(recorded, (row) => row.sourceId).values()) {
      for (const repeat of sameSource.slice(1)) overlapping.add(repeat)
    }
    for (const turn of groupBy(recorded, (row) => (overlapping.has(row) ? undefined : (row.turnId ?? ''))).values()) {
      for (const row of needlessAlternatives(turn)) overlapping.add(row)
    }
  }
  return overlapping
}

/** Claude CLI tells a turn's usage three ways. The best that is there counts: the total, the requests, the models. */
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
