import type { LangfuseSpan } from './span.ts'

/** An observation as Langfuse returns it. Absent text is "" or null. */
export type StoredSpan = { id: string; traceId: string } & Record<string, unknown>

const texts = ['parentObservationId', 'name', 'level', 'statusMessage', 'model'] as const
/** v3 keeps these on the trace, and leaves them out of a row. */
const traceTexts = ['sessionId', 'userId', 'traceName'] as const
const costTolerance = 1e-9

/** Whether Langfuse holds all that was sent, and no usage or cost beyond it. */
export function matches(span: LangfuseSpan, row: StoredSpan): boolean {
  const isSameText = (key: keyof LangfuseSpan): boolean => (row[key] ?? '') === (span[key] ?? '')
  const { total, ...buckets } = Object(row.usageDetails)
  const metadata = Object(row.metadata)
  const { tags } = row
  return (
    row.type === span.type.toUpperCase() &&
    texts.every(isSameText) &&
    traceTexts.every((key) => !(key in row) || isSameText(key)) &&
    (!Array.isArray(tags) || span.tags.every((tag) => tags.includes(tag))) &&
    Date.parse(String(row.startTime)) === span.startTime &&
    Date.parse(String(row.endTime ?? row.startTime)) === span.endTime &&
    hasAmounts(buckets, span.usageDetails) &&
    // Not `totalCost`, which reads 0 for an unknown cost too.
    hasAmounts(Object(row.costDetails), span.costDetails) &&
    span.metadata.every(([key, text]) => isReadAs(text, metadata[key]))
  )
}

function hasAmounts(held: Record<string, number>, sent: Record<string, number> = {}): boolean {
  return Object.keys({ ...held, ...sent }).every(
    (key) => Math.abs(Number(held[key]) - Number(sent[key])) <= costTolerance,
  )
}

/** Langfuse returns metadata that is valid JSON in parsed form. */
function isReadAs(text: string, value: unknown): boolean {
  try {
    return text === value || JSON.stringify(JSON.parse(text)) === JSON.stringify(value)
  } catch {
    return false
  }
}
