import type { ServerResponse } from 'node:http'
import { listenForChanges } from '../../db/plans/spaces.ts'
import { Refusal } from '../../protocol/errors.ts'
import { heartbeatMs } from '../../protocol/plans/client.ts'
import type { Context } from '../context.ts'
import { securityHeaders, unavailable } from '../http/replies.ts'
import type { Access, CheckClaim } from './access.ts'

const maxStreams = 10_000
// The holder of one link must not be able to take every stream.
const maxStreamsPerSpace = 2500

export const streamHeaders = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store, no-transform',
  // Tells nginx to pass each event on at once.
  'x-accel-buffering': 'no',
  ...securityHeaders,
}

/** The streams that are open through one link. */
interface LinkStreams {
  access: Access
  /** The last version that each stream was sent. */
  streams: Map<ServerResponse, number>
}

/** Event streams that carry only a space's version. A client that sees a new one asks for the changes. */
export class Watchers {
  readonly #context: Context
  readonly #checkClaim: CheckClaim
  readonly #spaces = new Map<string, Map<string, LinkStreams>>()
  // The heartbeat also ends streams whose space expired, and makes up for a notification that was missed.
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
    const groups = this.#spaces.get(access.spaceId) ?? new Map<string, LinkStreams>()
    const inSpace = [...groups.values()].reduce((sum, { streams }) => sum + streams.size, 0)
    if (this.#count >= maxStreams || inSpace >= maxStreamsPerSpace) {
      const limits = `${maxStreams} event streams, and ${maxStreamsPerSpace} for one Plan`
      throw new Refusal('rate_limited', `This server holds at most ${limits}. Try again later.`, 30)
    }
    const group = groups.get(access.linkId) ?? { access, streams: new Map() }
    this.#spaces.set(access.spaceId, groups.set(access.linkId, group))
    group.streams.set(response, 0)
    this.#count++
    response.on('close', () => {
      this.#count--
      group.streams.delete(response)
      if (group.streams.size === 0) groups.delete(access.linkId)
      if (groups.size === 0) this.#spaces.delete(access.spaceId)
    })
    response.writeHead(200, streamHeaders)
    // The version is read again, because the space may have changed before this stream was on the list.
    await this.#refresh(group, false)
  }

  close(): void {
    this.#isClosed = true
    clearInterval(this.#heartbeat)
    for (const groups of this.#spaces.values()) groups.forEach(endStreams)
  }

  #listen(): Promise<void> {
    this.#listening ??= listenForChanges(
      this.#context.sql,
      (spaceId) => {
        for (const group of this.#spaces.get(spaceId)?.values() ?? []) void this.#refresh(group, false)
      },
      () => this.#refreshAll(false),
    ).catch((error) => {
      this.#listening = undefined
      throw error
    })
    return this.#listening
  }

  #refreshAll(isHeartbeat: boolean): void {
    for (const groups of this.#spaces.values()) {
      for (const group of groups.values()) void this.#refresh(group, isHeartbeat)
    }
  }

  async #refresh(group: LinkStreams, isHeartbeat: boolean): Promise<void> {
    const access = await this.#checkClaim(group.access).catch(() => undefined)
    // The link is revoked, the space is gone, or the database is away. The client's next request tells it which.
    if (!access) return endStreams(group)
    for (const [stream, sent] of group.streams) {
      if (stream.writableEnded || (sent >= access.version && !isHeartbeat)) continue
      group.streams.set(stream, Math.max(sent, access.version))
      // A client that has stopped reading is dropped, not buffered for.
      if (!stream.write(`data: ${access.version}\n\n`)) stream.destroy()
    }
  }
}

function endStreams({ streams }: LinkStreams): void {
  for (const stream of streams.keys()) stream.end()
}
