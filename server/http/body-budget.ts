// Bounds the memory of all request bodies together, each from its first byte until its request is answered.
import type { IncomingMessage } from 'node:http'
import { type Holding, heaviestCallerFirst } from './callers.ts'

const mebibyte = 1024 * 1024
// On its way to the database a body is copied several times, so this is a small share of the memory.
const budgetBytes = 32 * mebibyte
// Uploads wait for their turn when they have arrived, and a collector tries again. The rest is kept for Plans.
const uploadBudgetBytes = 24 * mebibyte
// A comment or a usual Plan. These go last, and a mebibyte of them may always arrive.
const smallBytes = 64 * 1024
// What a piece costs to keep, however short it is.
const leastPieceBytes = 512

export interface Body extends Holding {
  limit: number
  isUpload: boolean
  /** Set while it arrives. It must end in `releaseBody`. */
  giveWay: (() => void) | undefined
}

/** Oldest first. */
const bodies = new Map<IncomingMessage, Body>()
let [heldBytes, uploadBytes] = [0, 0]

/** Counts a piece of a body. Others, or this one, may have to give way. */
export function holdPiece(body: Body, length: number): void {
  bodies.set(body.request, body)
  charge(body, Math.max(length, leastPieceBytes))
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
    if (uploadBytes > uploadBudgetBytes) upload.giveWay?.()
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
    body.giveWay?.()
  }
}

const isSmall = ({ bytes }: Body): boolean => bytes <= smallBytes

/** Of one caller's, the oldest go first. Refusing the newest would let senders who never finish keep the rest out. */
function inOrderOfRefusal(some: Body[]): Body[] {
  const arriving = some.filter(({ giveWay }) => giveWay)
  return heaviestCallerFirst([...arriving.filter((body) => !isSmall(body)), ...arriving.filter(isSmall)])
}
