import type { StoredRow } from '../../../db/usage/rows.ts'
import type { TranscriptRow } from '../../../protocol/usage/transcript-rows.ts'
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
    case 'measurement_gap':
      builder.markGap(row, 'incomplete')
  }
}

function addRequest(row: StoredRow, run: string, builder: SumsBuilder): void {
  const sum = builder.usageOf(row, run)
  sum.observations++
  for (const count of ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens'] as const) {
    sum[count] += row[count] ?? 0
    sum.tokens += row[count] ?? 0
  }
  builder.count(row, 'request', { isByPerson: !row.subagentId })
}
