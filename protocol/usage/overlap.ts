import { groupBy, groupings, tiesOf } from './groups.ts'
import type { Row } from './rows.ts'

/** The usage rows that must not count, because other rows cover the same usage. `rows` are in journal order. */
export function overlappingUsage(rows: Row[]): Set<Row> {
  const overlapping = repeatedUsage(rows)
  const withDetails = tiesOf(rows.filter(isAlternative), [groupings.recorder])
  const distinct = rows.filter((row) => withDetails.has(groupings.recorder(row) ?? '') && !overlapping.has(row))
  for (const recorded of groupBy(distinct, groupings.recorder).values()) {
    for (const turn of groupBy(recorded, (row) => row.turnId ?? '').values()) {
      for (const row of needlessAlternatives(turn)) overlapping.add(row)
    }
  }
  return overlapping
}

/** Of a recorder's usage rows with one source, all but the first. `rows` are in journal order. */
export function repeatedUsage<R extends Row>(rows: R[]): Set<R> {
  const repeats = new Set<R>()
  for (const recorded of groupBy(rows, groupings.recorder).values()) {
    if (recorded.length === 1) continue
    const sources = new Set<string>()
    for (const row of recorded) {
      if (row.sourceId === undefined) continue
      if (sources.has(row.sourceId)) repeats.add(row)
      sources.add(row.sourceId)
    }
  }
  return repeats
}

const isAlternative = (row: Row): boolean => row.aggregationBasis === 'alternative'

/** Claude CLI tells a turn's usage three ways. The best that is there counts: the total, the requests, the models. */
function needlessAlternatives(turn: Row[]): Row[] {
  const alternatives = turn.filter(isAlternative)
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
