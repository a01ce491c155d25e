// Takes in request bodies, within a limit on each, on their speed, and on all that the process holds at once.
import type { IncomingMessage } from 'node:http'
import { Refusal } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { unavailable } from './replies.ts'

// On its way to the database a body is copied several times, so this is a small share of the memory.
const budgetBytes = 32 * 1024 * 1024
// A comment or a usual Plan, for which there is always room.
const smallBytes = 64 * 1024
const slowest = { bytes: 10_000, inMs: 10_000 }

/** The bytes of each body, from its first until its request is answered. */
const held = new Map<IncomingMessage, number>()
let heldBytes = 0
/** How to refuse each body that is still arriving, oldest first. */
const arriving = new Set<(refusal: Refusal) => void>()

export const tooSlow = (): Refusal =>
  new Refusal('request_timeout', 'The request came too slowly. Check the connection, and send it again.')

/** `advice` tells a sender who passes the limit what to do. */
export function readBytes(request: IncomingMessage, limit: number, advice: string): Promise<Buffer> {
  const tooLarge = (): Refusal =>
    new Refusal(
      'request_too_large',
      `The request is over this server's limit of ${formatBytes(limit)} (${limit} bytes). ${advice}`,
    )
  const brokeOff = (): Refusal => new Refusal('invalid_json', 'The request body broke off.')
  if (Number(request.headers['content-length']) > limit) return Promise.reject(tooLarge())
  if (request.destroyed) return Promise.reject(brokeOff())

  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let [size, sizeAtLastLook] = [0, 0]
    const pace = setInterval(() => {
      if (size - sizeAtLastLook < slowest.bytes) refuse(tooSlow())
      sizeAtLastLook = size
    }, slowest.inMs)

    function take(chunk: Buffer): void {
      size += chunk.length
      heldBytes += chunk.length
      held.set(request, size)
      chunks.push(chunk)
      if (size > limit) refuse(tooLarge())
      else makeRoom(limit, size > smallBytes ? undefined : refuse)
    }
    function stop(): void {
      clearInterval(pace)
      arriving.delete(refuse)
      request.off('data', take).off('end', finish).off('close', abandon)
    }
    function finish(): void {
      stop()
      resolve(Buffer.concat(chunks, size))
    }
    function refuse(refusal: Refusal): void {
      stop()
      releaseBody(request)
      reject(refusal)
    }
    function abandon(): void {
      refuse(brokeOff())
    }
    arriving.add(refuse)
    request.on('data', take).on('end', finish).on('close', abandon)
  })
}

/** The oldest go first. Refusing the newest would let a few senders who never finish keep everybody else out. */
function makeRoom(limit: number, spared: unknown): void {
  for (const refuse of arriving) {
    if (heldBytes <= Math.max(budgetBytes, 2 * limit)) return
    if (refuse !== spared) refuse(unavailable('The server is taking in too many large requests at once.'))
  }
}

export function releaseBody(request: IncomingMessage): void {
  heldBytes -= held.get(request) ?? 0
  held.delete(request)
}
