import { isDiskFull, isOutage, type Log } from '../../db/connection.ts'
import { messageOf, Refusal } from '../../protocol/errors.ts'

/** Every reply has these headers. A page widens the policy as far as it needs to. */
export const securityHeaders = {
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
} as const

// A plain object goes straight to the socket; a Headers instance, which Hono's helpers build, costs a third more.
export const jsonHeaders = { 'content-type': 'application/json', 'cache-control': 'no-store', ...securityHeaders }

export type JsonBytes = Buffer<ArrayBuffer>

/** `body` is a value, or JSON that is already encoded. */
export function jsonReply(status: number, body: object | string, extraHeaders?: Record<string, string>): Response {
  const headers = extraHeaders ? { ...jsonHeaders, ...extraHeaders } : jsonHeaders
  const isEncoded = typeof body === 'string' || Buffer.isBuffer(body)
  return new Response(isEncoded ? (body as JsonBytes | string) : JSON.stringify(body), { status, headers })
}

export function refusalReply({ code, message, status, retryAfterSeconds }: Refusal): Response {
  const retryAfter = retryAfterSeconds ? { 'retry-after': String(retryAfterSeconds) } : undefined
  return jsonReply(status, { error: code, message, status }, retryAfter)
}

export function unavailable(cause: string): Refusal {
  return new Refusal('unavailable', `${cause} Nothing is lost; try again in a moment.`, 2)
}

export function diskFull(): Refusal {
  return new Refusal(
    'storage_full',
    "The server's disk is full, so nothing new is stored. Ask the owner to free space or to delete old Plans.",
    30,
  )
}

/** Turns any error into a refusal. None of these is a 404, on which wld would wipe its secrets. */
export function refusalFor(error: unknown, log: Log): Refusal {
  if (error instanceof Refusal) return error
  if (isDiskFull(error)) return diskFull()
  if (isOutage(error)) {
    log.warn({ cause: messageOf(error) }, 'The database is not answering')
    return unavailable('The server cannot use its database right now.')
  }
  // Only the stack is logged, because an error's other fields can hold the values of a row.
  log.error({ stack: error instanceof Error ? error.stack : String(error) }, 'A request failed')
  return new Refusal('internal_error', 'The server failed on this request. Its log has the cause.')
}
