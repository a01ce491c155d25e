// Bounds the memory of large replies whose callers read them slowly, or never.
import type { ServerResponse } from 'node:http'
import type { JsonBytes } from './replies.ts'

const budgetBytes = 64 * 1024 * 1024
// The kernel takes this much at once.
const smallBytes = 64 * 1024

/** Oldest first. A cached reply counts once, however many wait for it. */
const unsent = new Map<JsonBytes, Set<ServerResponse>>()
let unsentBytes = 0

/** Returns `body` for `jsonReply`. If it is large, those who have left other replies unread longest may be cut off. */
export function budgeted(response: ServerResponse, body: object): JsonBytes {
  const bytes = Buffer.isBuffer(body) ? (body as JsonBytes) : Buffer.from(JSON.stringify(body))
  if (bytes.length <= smallBytes || response.req.socket.destroyed) return bytes
  const waiting = unsent.get(bytes) ?? admit(bytes)
  waiting.add(response)
  response.on('close', () => {
    waiting.delete(response)
    if (waiting.size === 0 && unsent.get(bytes) === waiting) forget(bytes)
  })
  return bytes
}

function admit(bytes: JsonBytes): Set<ServerResponse> {
  for (const [oldest, responses] of unsent) {
    if (unsentBytes + bytes.length <= budgetBytes) break
    forget(oldest)
    // A reply that waits behind another on its connection has no socket of its own yet.
    for (const { req } of responses) req.socket.destroy()
  }
  const waiting = new Set<ServerResponse>()
  unsent.set(bytes, waiting)
  unsentBytes += bytes.length
  return waiting
}

function forget(bytes: JsonBytes): void {
  unsent.delete(bytes)
  unsentBytes -= bytes.length
}
