import type { IncomingMessage } from 'node:http'
import { Readable } from 'node:stream'
import { json } from 'node:stream/consumers'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'
import { patienceMs, type Reply, type Transport } from '../protocol/plans/client.ts'

/**
 * Like `fetch`, with failures in plain words. It follows no redirect, so a capability goes only where its link says.
 * Node's own `fetch` would cost each command 100 ms and 30 MB at first use, and its `Response` alone 20 ms.
 */
export const send: Transport = async (url, { method, headers, body, signal }) => {
  const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'))
  const waitMs = patienceMs(body)
  let timer: NodeJS.Timeout | undefined
  try {
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method, headers: headers as Record<string, string>, signal: signal ?? undefined }
      const call = request(url, options, resolve)
        .on('error', reject)
        .end(body ?? '')
      timer = setTimeout(() => call.destroy(new Error(`no reply within ${Math.round(waitMs / 1000)} s`)), waitMs)
      // Also ends a reply that goes silent halfway.
      call.setTimeout(waitMs * 2, () => call.destroy())
    })
    const status = reply.statusCode ?? 0
    const isStream = reply.headers['content-type']?.startsWith('text/event-stream')
    // Read at once, because a reply that nobody reads would keep its socket, and so the process, alive.
    const value = isStream ? Promise.resolve() : json(reply)
    value.catch(() => {})
    return {
      status,
      ok: status >= 200 && status < 300,
      headers: { get: (name) => reply.headers[name]?.toString() ?? null },
      json: () => value,
      body: isStream ? (Readable.toWeb(reply) as Reply['body']) : null,
    }
  } catch (cause) {
    const advice = hasCode(cause, ...unknownAuthority)
      ? 'If your team has its own certificate authority, set NODE_EXTRA_CA_CERTS to the file with its certificate.'
      : 'Check that the server is running and the URL is right.'
    const message = `Cannot reach ${new URL(url).origin}: ${describe(cause)}. ${advice}`
    throw new Failure('unreachable', message, { cause })
  } finally {
    clearTimeout(timer)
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
  return messageOf(cause)
}

/** Whether a request certainly did not arrive. */
export function neverConnected(error: unknown): boolean {
  return error instanceof Error && hasCode(error.cause, 'ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN')
}
