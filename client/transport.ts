import type { IncomingHttpHeaders } from 'node:http'
import { Readable } from 'node:stream'
import { json } from 'node:stream/consumers'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'
import { patienceMs, type Reply, type Transport } from '../protocol/plans/client.ts'
import { createProxyAgent, skipsProxy } from './proxy.ts'

interface HttpRequest {
  method: string
  headers?: Record<string, string>
  body?: string | Buffer
  signal: AbortSignal
  /** How long the reply may go silent once it has begun. */
  bodyTimeout: number
}

interface HttpReply {
  statusCode: number
  headers: IncomingHttpHeaders
  body: Readable
}

/** Makes a transport that obeys HTTPS_PROXY, HTTP_PROXY and NO_PROXY in `env`. */
export function createTransport(env: Record<string, string | undefined>): Transport {
  let proxyAgent: ReturnType<typeof createProxyAgent> | undefined
  return async (url, init) => {
    if (skipsProxy(url, env)) return sendDirectly(url, init)
    proxyAgent ??= createProxyAgent(env)
    const agent = await proxyAgent
    if (!agent) return sendDirectly(url, init)
    const { origin, pathname, search } = new URL(url)
    const advice = 'Check the URL, and the proxy settings HTTPS_PROXY, HTTP_PROXY and NO_PROXY.'
    return exchange(url, init, advice, (request) =>
      agent.request({ ...request, origin, path: pathname + search, headersTimeout: 0 }),
    )
  }
}

/** Uses `node:http`, because loading undici, which is also Node's `fetch`, costs a command over 100 ms and 20 MB. */
export const sendDirectly: Transport = (url, init) =>
  exchange(url, init, 'Check that the server is running and the URL is right.', async (options) => {
    const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'))
    return new Promise((resolve, reject) => {
      const call = request(url, options, (body) =>
        resolve({ statusCode: body.statusCode ?? 0, headers: body.headers, body }),
      )
      call.setTimeout(options.bodyTimeout, () => call.destroy())
      call.on('error', reject).end(options.body ?? '')
    })
  })

/** Sends one request and puts its failure in plain words. No redirect is followed, so a capability cannot stray. */
async function exchange(
  url: string,
  { method = 'GET', headers, body, signal }: RequestInit,
  advice: string,
  start: (request: HttpRequest) => Promise<HttpReply>,
): Promise<Reply> {
  const waitMs = Math.round(patienceMs(body))
  // `AbortSignal.any` is avoided: on Node 20 it lets a timeout be garbage-collected, and leaks on a long-lived signal.
  const stop = new AbortController()
  const abort = (): void => stop.abort()
  const release = (): void => signal?.removeEventListener('abort', abort)
  signal?.addEventListener('abort', abort)
  const timer = setTimeout(abort, waitMs)
  try {
    signal?.throwIfAborted()
    const reply = await start({ method, headers, body, signal: stop.signal, bodyTimeout: waitMs * 2 } as HttpRequest)
    reply.body.once('close', release)
    return toReply(reply)
  } catch (cause) {
    release()
    const isLate = stop.signal.aborted && !signal?.aborted
    const reason = isLate ? `no reply within ${Math.round(waitMs / 1000)} s` : describe(cause)
    const next = hasCode(cause, ...unknownAuthority)
      ? 'If your team has its own certificate authority, set NODE_EXTRA_CA_CERTS to the file with its certificate.'
      : advice
    throw new Failure('unreachable', `Cannot reach ${new URL(url).origin}: ${reason}. ${next}`, { cause })
  } finally {
    clearTimeout(timer)
  }
}

function toReply({ statusCode, headers, body }: HttpReply): Reply {
  const isStream = /^text\/(?:event-stream|csv)/.test(String(headers['content-type']))
  // The body is read at once, because an unread reply would keep its socket, and so the process, alive.
  const value = isStream ? Promise.resolve() : json(body)
  value.catch(() => {})
  return {
    status: statusCode,
    ok: statusCode >= 200 && statusCode < 300,
    headers: { get: (name) => headers[name]?.toString() ?? null },
    json: () => value,
    body: isStream ? (Readable.toWeb(body) as Reply['body']) : null,
  }
}

const unknownAuthority = [
  'DEPTH_ZERO_SELF_SIGNED_CERT',
  'SELF_SIGNED_CERT_IN_CHAIN',
  'UNABLE_TO_GET_ISSUER_CERT_LOCALLY',
  'UNABLE_TO_VERIFY_LEAF_SIGNATURE',
]

function describe(cause: unknown): string {
  if (hasCode(cause, ...unknownAuthority)) return 'this machine does not trust its certificate'
  if (hasCode(cause, 'ERR_TLS_CERT_ALTNAME_INVALID')) return 'its certificate is for another name'
  if (hasCode(cause, 'ECONNREFUSED')) return 'the connection was refused'
  if (hasCode(cause, 'ENOTFOUND', 'EAI_AGAIN')) return 'its name does not resolve'
  if (hasCode(cause, 'EPROTO', 'ERR_SSL_WRONG_VERSION_NUMBER', 'ERR_SSL_PACKET_LENGTH_TOO_LONG'))
    return 'it does not speak HTTPS'
  if (hasCode(cause, 'HPE_INVALID_CONSTANT')) return 'it does not speak HTTP, so it is not a Plan Server'
  // undici gives the status of a proxy's refusal only in its message.
  const status = /^Proxy .*\((\d{3})\)/.exec(messageOf(cause))?.[1]
  if (status === '407') return 'the proxy wants a user name and password in its URL'
  return status ? `the proxy answered with HTTP ${status}` : messageOf(cause)
}

/** Whether a failure may pass by itself. The request may or may not have taken effect. */
export function isTemporary(error: unknown): boolean {
  return hasCode(error, 'unreachable', 'unavailable', 'internal_error', 'rate_limited', 'request_timeout')
}

/** Whether a request certainly did not arrive. */
export function neverConnected(error: unknown): boolean {
  return error instanceof Error && hasCode(error.cause, 'ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN')
}
