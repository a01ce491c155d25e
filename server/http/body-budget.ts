// Bounds the memory of all request bodies together, each from its first byte until its request is answered.
import type { IncomingMessage } from 'node:http'
import { type Holding, heaviestCallerFirst } from './callers.ts'

const mebibyte = 1024 * 1024
// A body is copied several times on its way to the database, so the budget is a small share of the memory.
const budgetBytes = 32 * mebibyte
// Usage uploads get only part of the budget, because a collector tries again. The rest is kept for Plans.
const uploadBudgetBytes = 24 * mebibyte
// A comment or a usual Plan is below this size. Such bodies are refused last, and never while they total under a
// mebibyte.
const smallBytes = 64 * 1024
// Keeping a chunk costs about this much, however short it is.
const leastChunkBytes = 512

export interface Body extends Holding {
  limit: number
  isUpload: boolean
  /** Refuses the request and calls `releaseBody`. It is unset once the whole body has arrived. */
  evict: (() => void) | undefined
}

/** The bodies that hold memory now, oldest first. */
const bodies = new Map<IncomingMessage, Body>()
let [heldBytes, uploadBytes] = [0, 0]

/** Counts a chunk of a body. If that passes the budget, this body or others are refused. */
export function holdChunk(body: Body, length: number): void {
  bodies.set(body.request, body)
  charge(body, Math.max(length, leastChunkBytes))
  if (uploadBytes > uploadBudgetBytes) makeRoomAmongUploads()
  if (heldBytes > budgetBytes) makeRoom()
}

export function releaseBody(request: IncomingMessage): void {
  const body = bodies.get(request)
  if (body) charge(body, -body.bytes)
  bodies.delete(request)
}

function charge(body: Body, bytes: number): void {
  body.bytes += bytes
  heldBytes += bytes
  if (body.isUpload) uploadBytes += bytes
}

function makeRoomAmongUploads(): void {
  for (const upload of inOrderOfRefusal([...bodies.values()].filter(({ isUpload }) => isUpload))) {
    if (uploadBytes > uploadBudgetBytes) upload.evict?.()
  }
}

function makeRoom(): void {
  const all = [...bodies.values()]
  const budget = all.reduce((most, { limit }) => Math.max(most, 2 * limit), budgetBytes)
  if (heldBytes <= budget) return
  const arriving = inOrderOfRefusal(all)
  let smallArriving = arriving.filter(isSmall).reduce((sum, { bytes }) => sum + bytes, 0)
  for (const body of arriving) {
    if (heldBytes <= budget) return
    if (isSmall(body)) {
      if (smallArriving <= mebibyte) continue
      smallArriving -= body.bytes
    }
    body.evict?.()
  }
}

const isSmall = ({ bytes }: Body): boolean => bytes <= smallBytes

/** A caller's oldest bodies are refused first. Otherwise senders who never finish could keep everyone else out. */
function inOrderOfRefusal(some: Body[]): Body[] {
  const arriving = some.filter(({ evict }) => evict)
  return heaviestCallerFirst([...arriving.filter((body) => !isSmall(body)), ...arriving.filter(isSmall)])
}
