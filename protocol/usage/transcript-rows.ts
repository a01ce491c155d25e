// The rows that are made from the transcripts of Claude Code, Codex and Pi. rows.ts has their allow-list.
//
// One request or tool call can be in many lines and files, and each of those is a copy of the same row. What a row adds
// to a report depends on no other row. When a copy changes a stored row, the server stores a retraction of that row,
// and then the next revision.
import type { Row } from './rows.ts'

export interface TranscriptRow extends Row {
  v: 'transcript'
  /** `plan_linked` says that the run worked on a Plan, and `measurement_gap` that a line was damaged. */
  event: 'model_usage' | 'tool_call' | 'plan_linked' | 'measurement_gap'
  /** It is 32 hex digits, and the same in every copy, on every laptop. */
  eventId: string
}

export function isTranscriptRow<T extends Row>(row: T): row is T & TranscriptRow {
  return row.v === 'transcript'
}

/** `inputTokens` leaves out both cache counts. One-hour writes are part of the writes, and reasoning of the output. */
export const tokenCounts = [
  'inputTokens',
  'outputTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'cacheWrite1hTokens',
  'reasoningTokens',
] as const

const labels = ['provider', 'model', 'serviceTier', 'speed', 'toolName', 'outcome'] as const

type Origin = Pick<Row, 'ts' | 'copiedAt' | 'runId' | 'subagentId'>
export type Copy = Origin & Pick<Row, (typeof tokenCounts | typeof labels)[number]>

/** The ids decide between copies of one instant, so that the order in which copies arrive changes nothing. */
export function isEarlier(a: Origin, b: Origin): boolean {
  const lead = (b.copiedAt ?? Date.parse(b.ts)) - (a.copiedAt ?? Date.parse(a.ts))
  return lead === 0 ? `${a.runId} ${a.subagentId ?? ''}` < `${b.runId} ${b.subagentId ?? ''}` : lead > 0
}

/** Each count is the greatest, and the rest is the earliest copy's. Returns `known` itself if `seen` changes nothing. */
export function mergeCopies<T extends Copy>(known: T, seen: T): T {
  const [first, other] = isEarlier(seen, known) ? [seen, known] : [known, seen]
  let merged = first
  for (const count of tokenCounts) {
    if ((other[count] ?? 0) > (first[count] ?? 0)) merged = { ...merged, [count]: other[count] }
  }
  for (const label of labels) if (!first[label] && other[label]) merged = { ...merged, [label]: other[label] }
  // A fork can copy a tool's output without the line that tells of its failure.
  return other.outcome === 'error' && merged.outcome !== 'error' ? { ...merged, outcome: 'error' } : merged
}
