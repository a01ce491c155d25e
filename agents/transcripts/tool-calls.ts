// A tool's result is on a later line than its call. The call decides the row's time, run and checkout.
import type { Found, LineContext, Origin } from './format.ts'

/** The calls of one file that have no result yet. */
export type OpenCalls = { callId: string; row: Found }[]

// A killed agent leaves its calls open for ever.
const maxOpenCalls = 200

export function startCall(
  calls: OpenCalls,
  { callId, identity, toolName }: { callId: string; identity: string; toolName: string },
  origin: Origin,
  { emit }: LineContext,
): void {
  const row: Found = { event: 'tool_call', identity, toolName, ...origin }
  if (!calls.some((call) => call.row.identity === identity)) calls.push({ callId, row })
  if (calls.length > maxOpenCalls) calls.shift()
  emit(row)
}

export function finishCall(calls: OpenCalls, callId: string, hasFailed: boolean, { emit }: LineContext): void {
  const index = calls.findLastIndex((call) => call.callId === callId)
  const [call] = index < 0 ? [] : calls.splice(index, 1)
  if (call) emit({ ...call.row, outcome: hasFailed ? 'error' : 'success' })
}
