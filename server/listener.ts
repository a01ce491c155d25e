import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http'
import type { Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { getRequestListener } from '@hono/node-server'
import type { Logger } from 'pino'
import { Failure, hasCode, messageOf, Refusal } from '../protocol/errors.ts'
import type { App } from './app.ts'
import { healthReply } from './health.ts'
import { releaseBody } from './http/body-budget.ts'
import { tooSlow } from './http/body-bytes.ts'
import { trustedProxiesOn } from './http/networks.ts'
import { jsonHeaders, refusalReply, unavailable } from './http/replies.ts'

export interface Listener {
  /** Until this is called, requests wait briefly and then get 503. */
  serve(app: App): void
  /** Takes no more requests, and lets those in flight finish. */
  close(): Promise<void>
}

// A usual start takes less than this, so a restart delays a request and does not fail it.
const startupPatienceMs = 2000
// Container engines allow ten seconds to stop, and the database needs some of them.
const drainMs = 7000
const timeLimits = {
  // Common proxies keep an idle connection for 60 s. With a shorter limit here, they could reuse one just as it closes.
  keepAliveTimeout: 65_000,
  headersTimeout: 10_000,
  requestTimeout: 300_000,
  connectionsCheckingInterval: 1000,
}
// A client that stops reading its reply is cut off after this long. Event streams send a heartbeat well within it.
const silenceMs = 60_000

/** Takes the port before the database is up, so that a port in use is found first and callers meet no dead port. */
export async function listen(
  host: string,
  port: number,
  log: Logger,
  trustedProxies: () => readonly string[],
): Promise<Listener> {
  let app: App | undefined
  let announce = (): void => {}
  const started = new Promise<void>((resolve) => {
    announce = resolve
  })
  const whileStarting = async (request: Request, env: object): Promise<Response> => {
    await Promise.race([started, sleep(startupPatienceMs, undefined, { ref: false })])
    if (app) return app.fetch(request, env)
    const probe = /\/(healthz|readyz)$/.exec(new URL(request.url).pathname)?.[1]
    return probe ? healthReply(probe === 'healthz') : refusalReply(unavailable('The server is starting.'))
  }
  const handle = getRequestListener((request, env) => (app ? app.fetch(request, env) : whileStarting(request, env)), {
    errorHandler: () => refusalReply(new Refusal('bad_request', 'The request has no valid URL or Host header.')),
  })

  const answer = (request: IncomingMessage, response: ServerResponse): void => {
    if (log.isLevelEnabled('debug')) logWhenDone(request, response, log)
    if (!response.socket) closeWithConnection(response, request.socket)
    const answered = handle(request, response)
    if (request.method === 'POST') void answered.finally(() => releaseBody(request))
  }
  const server = createServer({ ...timeLimits, requireHostHeader: false }, answer).setTimeout(silenceMs)
  // We answer these cases and a missing Host ourselves, because Node's own answers would lack our security headers.
  server.on('checkExpectation', answer).on('clientError', refuseMalformed)
  const sockets = new Set<Socket>()
  server.on('connection', (socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)))
    trustedProxiesOn.set(socket, trustedProxies)
  })
  await once(server.listen({ host, port, backlog: 4096 }), 'listening').catch((error) => {
    const cause = hasCode(error, 'EADDRINUSE') ? 'another program uses that port' : messageOf(error)
    throw new Failure(
      'cannot_listen',
      `Cannot listen on ${host}:${port}: ${cause}. Set PLANHOUSE_PORT or PLANHOUSE_HOST.`,
    )
  })

  return {
    serve(readyApp) {
      app = readyApp
      announce()
    },
    async close() {
      const closed = once(server.close(), 'close')
      app?.close()
      // `close` ends only the connections that are idle at that moment, and not the spare ones that browsers open.
      const reaper = setInterval(() => {
        server.closeIdleConnections()
        for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy()
      }, 20)
      const deadline = setTimeout(() => server.closeAllConnections(), drainMs)
      await closed
      clearInterval(reaper)
      clearTimeout(deadline)
    },
  }
}

const queuedOn = new WeakMap<Socket, Set<ServerResponse>>()

/**
 * Node never closes a pipelined response that is still queued when its connection ends, which would leak what it holds.
 */
function closeWithConnection(response: ServerResponse, socket: Socket): void {
  const queued = queuedOn.get(socket) ?? new Set()
  if (!queuedOn.has(socket)) {
    queuedOn.set(socket, queued)
    socket.on('close', () => {
      for (const waiting of queued) waiting.destroy().emit('close')
    })
  }
  queued.add(response.once('socket', () => queued.delete(response)))
}

function refusalOfMalformed(error: Error): Refusal {
  if (hasCode(error, 'ERR_HTTP_REQUEST_TIMEOUT')) return tooSlow()
  return hasCode(error, 'HPE_HEADER_OVERFLOW')
    ? new Refusal('bad_request', 'The headers of the request are too long. Clear the cookies of this site.')
    : new Refusal('bad_request', 'The request is not valid HTTP.')
}

function refuseMalformed(error: Error, socket: Duplex): void {
  const { code, message, status } = refusalOfMalformed(error)
  const body = JSON.stringify({ error: code, message, status })
  const headers = Object.entries({ ...jsonHeaders, 'content-length': body.length, connection: 'close' })
  const head = headers.map(([name, value]) => `${name}: ${value}\r\n`).join('')
  if (socket.writable) socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${head}\r\n${body}`)
  socket.destroy()
}

function logWhenDone(request: IncomingMessage, response: ServerResponse, log: Logger): void {
  const start = performance.now()
  // A mangled link can carry its key in the path or query, so the path ends at the first thing that could be one.
  const path = request.url?.replace(/(?:[^\w/.-]|[\w-]{40}).*/, '')
  response.on('close', () => {
    log.debug(
      { method: request.method, path, status: response.statusCode, ms: Math.round(performance.now() - start) },
      'Request',
    )
  })
}
