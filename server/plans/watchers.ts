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

interface Watcher {
  access: Access
  /** Rejects once the caller may no longer follow the space, although their link works. */
  admit(): Promise<void>
  response: ServerResponse
  sentVersion: number
}

/** Event streams that carry only a space's version. A client that sees a new one asks for the changes. */
export class Watchers {
  readonly #context: Context
  readonly #checkClaim: CheckClaim
  readonly #spaces = new Map<string, Set<Watcher>>()
  // The heartbeat also ends streams whose space expired, and makes up for a notification that was missed.
  readonly #heartbeat = setInterval(() => this.#refreshAll(true), heartbeatMs).unref()
  #listening: Promise<void> | undefined
  #count = 0
  #isClosed = false

  constructor(context: Context, checkClaim: CheckClaim) {
    this.#context = context
    this.#checkClaim = checkClaim
  }

  async add(access: Access, response: ServerResponse, admit: Watcher['admit']): Promise<void> {
    await this.#listen()
    if (this.#isClosed) throw unavailable('The server is stopping.')
    if (response.destroyed) return
    const watchers = this.#spaces.get(access.spaceId) ?? new Set()
    if (this.#count >= maxStreams || watchers.size >= maxStreamsPerSpace) {
      const limits = `${maxStreams} event streams, and ${maxStreamsPerSpace} for one Plan`
      throw new Refusal('rate_limited', `This server holds at most ${limits}. Try again later.`, 30)
    }
    const watcher = { access, admit, response, sentVersion: 0 }
    this.#spaces.set(access.spaceId, watchers.add(watcher))
    this.#count++
    response.on('close', () => {
      this.#count--
      watchers.delete(watcher)
      if (watchers.size === 0) this.#spaces.delete(access.spaceId)
    })
    response.writeHead(200, streamHeaders)
    // The version is read again, because the space may have changed before this stream was on the list.
    this.#refresh([watcher], false)
  }

  close(): void {
    this.#isClosed = true
    clearInterval(this.#heartbeat)
    for (const watchers of this.#spaces.values()) for (const { response } of watchers) response.end()
  }

  #listen(): Promise<void> {
    this.#listening ??= listenForChanges(
      this.#context.sql,
      (spaceId) => this.#refresh(this.#spaces.get(spaceId) ?? [], false),
      () => this.#refreshAll(false),
    ).catch((error) => {
      this.#listening = undefined
      throw error
    })
    return this.#listening
  }

  #refreshAll(isHeartbeat: boolean): void {
    for (const watchers of this.#spaces.values()) this.#refresh(watchers, isHeartbeat)
  }

  /** Checks each link once, and sends its streams the version. */
  #refresh(watchers: Iterable<Watcher>, isHeartbeat: boolean): void {
    const checks = new Map<string, Promise<Access>>()
    for (const watcher of watchers) {
      const { access, response } = watcher
      const check = checks.get(access.linkId) ?? this.#checkClaim(access)
      checks.set(access.linkId, check)
      Promise.all([check, watcher.admit()]).then(
        ([{ version }]) => {
          if (response.writableEnded || (watcher.sentVersion >= version && !isHeartbeat)) return
          watcher.sentVersion = Math.max(watcher.sentVersion, version)
          // A client that has stopped reading is dropped, not buffered for.
          if (!response.write(`data: ${version}\n\n`)) response.destroy()
        },
        // The link or the sign-in has ended, or the space or the database is gone. The client's next request tells which.
        () => response.end(),
      )
    }
  }
}
