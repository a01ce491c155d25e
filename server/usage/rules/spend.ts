import type { StoredRow } from '../../../db/usage/rows.ts'
import type { Execution } from './executions.ts'
import { addUsd, measureUsage, usageMeasures } from './measures.ts'
import type { SumsBuilder } from './sums-builder.ts'

/** Adds a usage row that no other row overlaps. */
export function addUsage(row: StoredRow, execution: Execution, builder: SumsBuilder): void {
  const { isIncomplete } = execution
  const measured = measureUsage(row)
  const sum = builder.usageOf(row, execution)
  const usd = builder.addCost(sum, row, measured.tokens.value) ?? 0
  sum.observations++
  const excluded = usageMeasures.filter((measure) => isIncomplete || !measured[measure].isWhole)
  for (const measure of excluded) sum[`${measure}Exclusions`]++
  if (isIncomplete) {
    sum.unfinishedCostUsd = addUsd(sum.unfinishedCostUsd, usd)
    sum.unfinishedTokens += measured.tokens.value
    sum.unfinishedReportedCostUsd = addUsd(sum.unfinishedReportedCostUsd, measured.reportedCostUsd.value)
    sum.unfinishedEstimatedCostUsd = addUsd(sum.unfinishedEstimatedCostUsd, measured.estimatedCostUsd.value)
    return
  }
  sum.tokens += measured.tokens.value
  sum.inputTokens += measured.inputTokens.value
  sum.outputTokens += measured.outputTokens.value
  sum.cacheReadTokens += measured.cacheReadTokens.value
  sum.cacheWriteTokens += measured.cacheWriteTokens.value
  sum.reportedCostUsd = addUsd(sum.reportedCostUsd, measured.reportedCostUsd.value)
  sum.estimatedCostUsd = addUsd(sum.estimatedCostUsd, measured.estimatedCostUsd.value)
  if (excluded.length > 0) builder.markGap(row, 'unavailable')
  if (row.aggregationBasis === 'alternative') {
    builder.count(row, 'alternative_row')
    builder.count(row, 'alternative_token', { count: measured.tokens.value })
  }
}

export function addLatency(row: StoredRow, execution: Execution, builder: SumsBuilder): void {
  const sum = builder.usageOf(row, execution)
  sum.observations++
  if (typeof row.totalLatencyMs !== 'number' || execution.isIncomplete) sum.latencyMsExclusions++
  else sum.latencyMs += row.totalLatencyMs
}

/** A finish can say that usage went unrecorded. If no usage row carries that exclusion, the finish itself counts as one. */
export function countUnrecordedUsage(finish: StoredRow, { hasUsage }: Execution, builder: SumsBuilder): void {
  if (finish.coverage?.usage !== 'partial' && finish.coverage?.usage !== 'unavailable') return
  builder.markGap(finish, 'unavailable')
  if (!hasUsage) builder.count(finish, 'unrecorded_usage')
}
