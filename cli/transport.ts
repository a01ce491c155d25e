import { Failure, hasCode, messageOf } from '../protocol/errors.ts'
import type { Transport } from '../protocol/plans/client.ts'

const replyTimeoutMs = 30_000
// Time is added for the body at this rate, which is that of a poor mobile connection.
const uploadBytesPerMs = 20

/** `fetch`, with failures in plain words. It follows no redirect, so a capability goes only where its link says. */
export const send: Transport = async (url, init) => {
  const patience = new AbortController()
  const waitMs = replyTimeoutMs + Buffer.byteLength((init.body ?? '') as string | Uint8Array) / uploadBytesPerMs
  const timer = setTimeout(() => patience.abort(new Error(`no reply within ${Math.round(waitMs / 1000)} s`)), waitMs)
  const signal = AbortSignal.any([patience.signal, ...(init.signal ? [init.signal] : [])])
  try {
    return await fetch(url, { ...init, redirect: 'manual', signal })
  } catch (error) {
    const cause = (error instanceof Error && error.cause) || error
    const message = `Cannot reach ${new URL(url).origin}: ${describe(cause)}. Check that the server is running and the URL is right.`
    throw new Failure('unreachable', message, { cause })
  } finally {
    clearTimeout(timer)
  }
}

function describe(cause: unknown): string {
  if (hasCode(cause, 'ECONNREFUSED')) return 'the connection was refused'
  if (hasCode(cause, 'ENOTFOUND', 'EAI_AGAIN')) return 'its name does not resolve'
  if (hasCode(cause, 'ERR_SSL_WRONG_VERSION_NUMBER', 'ERR_SSL_PACKET_LENGTH_TOO_LONG')) return 'it does not speak HTTPS'
  if (cause instanceof Error && cause.name === 'HTTPParserError')
    return 'it does not speak HTTP, so it is not a Plan Server'
  return messageOf(cause)
}

/** Whether a request certainly did not arrive. */
export function neverConnected(error: unknown): boolean {
  return error instanceof Error && hasCode(error.cause, 'ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN')
}
