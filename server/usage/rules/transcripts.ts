import type { StoredRow } from '../../../db/usage/rows.ts'
import { type TranscriptRow, tokenCounts } from '../../../protocol/usage/transcript-rows.ts'
import { addUsd } from './measures.ts'
import type { SumsBuilder } from './sums-builder.ts'

/** What a row adds must depend on no other row, because its retraction takes exactly that back. */
export function addTranscriptRow(row: StoredRow & TranscriptRow, builder: SumsBuilder): void {
  const run = row.runId ?? ''
  switch (row.event) {
    case 'model_usage':
      addRequest(row, run, builder)
      break
    case 'tool_call':
      builder.countToolCall(row, row.outcome ? row : undefined, run)
      break
    case 'plan_linked':
      if (row.planId) builder.count(row, 'plan_link', { run, name: row.planId })
      break
    case 'measurement_gap':
      builder.markGap(row, 'incomplete')
  }
}

function addRequest(row: StoredRow, run: string, builder: SumsBuilder): void {
  const sum = builder.usageOf(row, { run, subagent: row.subagentId ?? '' })
  const tokens =
    (row.inputTokens ?? 0) + (row.outputTokens ?? 0) + (row.cacheReadTokens ?? 0) + (row.cacheWriteTokens ?? 0)
  sum.observations++
  sum.tokens += tokens
  for (const count of tokenCounts) sum[count] += row[count] ?? 0
  const usd = builder.addCost(sum, row, tokens)
  if (usd === undefined) sum.estimatedCostUsdExclusions++
  else sum.estimatedCostUsd = addUsd(sum.estimatedCostUsd, usd)
  // A transcript does not tell how long the model took.
  sum.latencyMsExclusions++
  if (!row.subagentId) builder.count(row, 'own_request', { isByPerson: true })
}
