import type { ServerResponse } from 'node:http'
import { listenForChanges } from '../../db/plans/spaces.ts'
import { Refusal } from '../../protocol/errors.ts'
import { heartbeatMs } from '../../protocol/plans/client.ts'
import type { Context } from '../context.ts'
import { securityHeaders, unavailable } from '../http/replies.ts'
import type { Access, CheckClaim } from './access.ts'

const maxStreams = 10_000
// So that the holder of one link cannot take every stream.
const maxStreamsPerSpace = 2500

export const streamHeaders = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store, no-transform',
  // Tells nginx to pass each event on at once.
  'x-accel-buffering': 'no',
  ...securityHeaders,
}

/** The streams that are open through one link. */
interface Audience {
  access: Access
  /** Each with the last version that it was sent. */
  streams: Map<ServerResponse, number>
}

/** Event streams that carry only a space's version. A client that sees a new one asks for the changes. */
export class Watchers {
  readonly #context: Context
  readonly #checkClaim: CheckClaim
  readonly #spaces = new Map<string, Map<string, Audience>>()
  // It also ends streams whose space expired, and makes up for a notification that was missed.
  readonly #heartbeat = setInterval(() => this.#refreshAll(true), heartbeatMs).unref()
  #listening: Promise<void> | undefined
  #count = 0
  #isClosed = false

  constructor(context: Context, checkClaim: CheckClaim) {
    this.#context = context
    this.#checkClaim = checkClaim
  }

  async add(access: Access, response: ServerResponse): Promise<void> {
    await this.#listen()
    if (this.#isClosed) throw unavailable('The server is stopping.')
    if (response.destroyed) return
    const audiences = this.#spaces.get(access.spaceId) ?? new Map<string, Audience>()
    const inSpace = [...audiences.values()].reduce((sum, { streams }) => sum + streams.size, 0)
    if (this.#count >= maxStreams || inSpace >= maxStreamsPerSpace) {
      const limits = `${maxStreams} event streams, and ${maxStreamsPerSpace} for one Plan`
      throw new Refusal('rate_limited', `This server holds at most ${limits}. Try again later.`, 30)
    }
    const audience = audiences.get(access.linkId) ?? { access, streams: new Map() }
    this.#spaces.set(access.spaceId, audiences.set(access.linkId, audience))
    audience.streams.set(response, 0)
    this.#count++
    response.on('close', () => {
      this.#count--
      audience.streams.delete(response)
      if (audience.streams.size === 0) audiences.delete(access.linkId)
      if (audiences.size === 0) this.#spaces.delete(access.spaceId)
    })
    response.writeHead(200, streamHeaders)
    // From a new reading: the space may have changed before this stream was on the list.
    await this.#refresh(audience, false)
  }

  close(): void {
    this.#isClosed = true
    clearInterval(this.#heartbeat)
    for (const audiences of this.#spaces.values()) audiences.forEach(endStreams)
  }

  #listen(): Promise<void> {
    this.#listening ??= listenForChanges(
      this.#context.sql,
      (spaceId) => {
        for (const audience of this.#spaces.get(spaceId)?.values() ?? []) void this.#refresh(audience, false)
      },
      () => this.#refreshAll(false),
    ).catch((error) => {
      this.#listening = undefined
      throw error
    })
    return this.#listening
  }

  #refreshAll(isHeartbeat: boolean): void {
    for (const audiences of this.#spaces.values()) {
      for (const audience of audiences.values()) void this.#refresh(audience, isHeartbeat)
    }
  }

  async #refresh(audience: Audience, isHeartbeat: boolean): Promise<void> {
    const access = await this.#checkClaim(audience.access).catch(() => undefined)
    // Revoked, gone or unknown. The client's next request tells it which.
    if (!access) return endStreams(audience)
    for (const [stream, sent] of audience.streams) {
      if (stream.writableEnded || (sent >= access.version && !isHeartbeat)) continue
      audience.streams.set(stream, Math.max(sent, access.version))
      // A client that has stopped reading is dropped, not buffered for.
      if (!stream.write(`data: ${access.version}\n\n`)) stream.destroy()
    }
  }
}

function endStreams({ streams }: Audience): void {
  for (const stream of streams.keys()) stream.end()
}
