// Takes in a request body, within limits on its size and its speed.
import type { IncomingMessage } from 'node:http'
import { Refusal } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { type Body, holdChunk, releaseBody } from './body-budget.ts'
import { unavailable } from './replies.ts'

// The speed is averaged since the start of the request, so that a phone may lose its signal for a while.
const slowest = { bytes: 10_000, inMs: 10_000 }

export const tooSlow = (): Refusal =>
  new Refusal('request_timeout', 'The request came too slowly. Check the connection, and send it again.')

/** `advice` tells a sender who passes the limit what to do. */
export function readBytes(request: IncomingMessage, limit: number, advice: string, kind?: 'upload'): Promise<Buffer> {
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
    const body: Body = { request, bytes: 0, limit, isUpload: kind === 'upload', evict }
    let [size, dueBytes] = [0, 0]
    const pace = setInterval(() => {
      dueBytes += slowest.bytes
      if (size < dueBytes) refuse(tooSlow())
    }, slowest.inMs)

    function take(chunk: Buffer): void {
      size += chunk.length
      chunks.push(chunk)
      if (size > limit) refuse(tooLarge())
      else holdChunk(body, chunk.length)
    }
    function stop(): void {
      clearInterval(pace)
      body.evict = undefined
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
    function evict(): void {
      refuse(unavailable('The server is taking in too many large requests at once.'))
    }
    request.on('data', take).on('end', finish).on('close', abandon)
  })
}
