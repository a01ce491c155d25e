// Bounds the memory of large replies whose callers read them slowly, or never.
import type { ServerResponse } from 'node:http'
import { heaviestCallerFirst } from './callers.ts'
import type { JsonBytes } from './replies.ts'

const budgetBytes = 64 * 1024 * 1024
// If the owner allows very large Plans, the budget grows so that this many can still be read at once.
const leastReplies = 3
// The kernel buffers a reply of this size at once, so it holds none of our memory.
const smallBytes = 64 * 1024

/** The large replies that are still being sent, oldest first. */
const unsent = new Map<ServerResponse, JsonBytes>()
/** A cached reply counts once, however many wait for it. */
const readerCounts = new Map<JsonBytes, number>()
let unsentBytes = 0

/**
 * Encodes `body` for `jsonReply`. To make room for a large one, it may cut off the callers who have left the most
 * unread.
 */
export function budgeted(response: ServerResponse, body: object): JsonBytes | string {
  const json = Buffer.isBuffer(body) ? (body as JsonBytes) : JSON.stringify(body)
  // A short text leaves in one write with the headers.
  if (json.length <= smallBytes || response.req.socket.destroyed) return json
  const bytes = typeof json === 'string' ? Buffer.from(json) : json
  if (!readerCounts.has(bytes) && unsentBytes + bytes.length > budgetBytes) makeRoom(bytes.length)
  unsent.set(response, bytes)
  countReader(bytes, 1)
  response.on('close', () => forget(response))
  return bytes
}

function makeRoom(needed: number): void {
  const largest = [...readerCounts.keys()].reduce((most, { length }) => Math.max(most, length), needed)
  const budget = Math.max(budgetBytes, leastReplies * largest)
  const readers = Array.from(unsent, ([response, bytes]) => ({
    response,
    request: response.req,
    bytes: bytes.length / (readerCounts.get(bytes) ?? 1),
  }))
  for (const { request, response } of heaviestCallerFirst(readers)) {
    if (unsentBytes + needed <= budget) return
    forget(response)
    // A reply that waits behind another on its connection has no socket of its own yet.
    request.socket.destroy()
  }
}

function forget(response: ServerResponse): void {
  const bytes = unsent.get(response)
  if (bytes) countReader(bytes, -1)
  unsent.delete(response)
}

function countReader(bytes: JsonBytes, change: 1 | -1): void {
  const before = readerCounts.get(bytes) ?? 0
  const after = before + change
  if (before === 0 || after === 0) unsentBytes += change * bytes.length
  if (after > 0) readerCounts.set(bytes, after)
  else readerCounts.delete(bytes)
}
