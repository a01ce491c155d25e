import type { StoredRow } from '../../../db/usage/rows.ts'
import { subjects } from '../subjects.ts'
import type { Tally } from '../tally.ts'
import type { Execution } from './executions.ts'
import { costs, measureUsage, tokenFields, usageMeasures } from './measures.ts'

/** For a usage row that no other overlaps. */
export function tallyUsage(row: StoredRow, execution: Execution | undefined, tally: Tally): void {
  const observed = measureUsage(row)
  const spender = subjects.spender(row)
  tally.add(row, spender, 'observations')
  if (execution?.isIncomplete) {
    for (const measure of usageMeasures) tally.exclude(row, spender, measure)
    tally.add(row, subjects.unfinished, 'tokens', observed.tokens.value)
    for (const cost of costs) tally.addCost(row, subjects.unfinished, cost, observed[cost].value)
    return
  }
  for (const field of tokenFields) tally.add(row, spender, field, observed[field].value)
  tally.add(row, spender, 'tokens', observed.tokens.value)
  for (const cost of costs) tally.addCost(row, spender, cost, observed[cost].value)
  for (const measure of usageMeasures) {
    if (observed[measure].isWhole) continue
    tally.exclude(row, spender, measure)
    tally.add(row, subjects.project, 'gapUnavailable')
  }
  if (row.aggregationBasis === 'alternative') {
    tally.add(row, subjects.project, 'alternativeRowsSummed')
    tally.add(row, subjects.project, 'alternativeTokensSummed', observed.tokens.value)
  }
}

export function tallyLatency(row: StoredRow, execution: Execution | undefined, tally: Tally): void {
  const spender = subjects.spender(row)
  tally.add(row, spender, 'observations')
  if (typeof row.totalLatencyMs !== 'number' || execution?.isIncomplete) tally.exclude(row, spender, 'latencyMs')
  else tally.add(row, spender, 'latencyMs', row.totalLatencyMs)
}

/** A finish can say that usage went unrecorded. If no usage row carries that exclusion, the finish does. */
export function tallyUnrecordedUsage(finish: StoredRow, execution: Execution | undefined, tally: Tally): void {
  if (finish.coverage?.usage !== 'partial' && finish.coverage?.usage !== 'unavailable') return
  tally.add(finish, subjects.project, 'gapUnavailable')
  if (execution?.hasUsage) return
  for (const measure of ['tokens', ...costs] as const) tally.exclude(finish, subjects.project, measure)
}
