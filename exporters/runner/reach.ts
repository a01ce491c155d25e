import { once } from 'node:events'
import { connect, isIP } from 'node:net'
import { connect as connectSecurely } from 'node:tls'

/** Connects to the endpoint, with a TLS handshake for HTTPS, and sends nothing. Returns the error code, or null. */
export async function tryConnecting(url: URL): Promise<string | null> {
  const host = url.hostname.replace(/^\[|\]$/g, '')
  const isSecure = url.protocol === 'https:'
  const address = { host, port: Number(url.port || (isSecure ? 443 : 80)) }
  const socket = isSecure
    ? connectSecurely({ ...address, servername: isIP(host) ? undefined : host })
    : connect(address)
  try {
    await once(socket, isSecure ? 'secureConnect' : 'connect', { signal: AbortSignal.timeout(10_000) })
    return null
  } catch (error) {
    return String((error as NodeJS.ErrnoException).code)
  } finally {
    socket.on('error', () => {}).destroy()
  }
}

/** Returns the code that `explainCode` knows for a system's error code. */
export function networkProblem(errorCode: string): string {
  if (/^(ENOTFOUND|EAI_)/.test(errorCode)) return 'dns_failure'
  if (/CERT|^UNABLE_TO_(GET|VERIFY)|^INVALID_CA$/.test(errorCode)) return 'tls_untrusted'
  if (/^(ERR_SSL_|ERR_TLS_|EPROTO$)/.test(errorCode)) return 'tls_failure'
  return errorCode === 'ECONNREFUSED' ? 'connection_refused' : 'connection_failed'
}
