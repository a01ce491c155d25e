// One HTTP request. It never throws, retries or follows a redirect.

export interface Answer {
  kind: 'answer'
  status: number
  contentType: string
  /** Undefined if the body broke off. */
  bytes: Uint8Array | undefined
  /** From `Retry-After`. */
  waitMs?: number
}

/** An `unsent` request has certainly not arrived. An `unanswered` one may have. */
export type NoAnswer = { kind: 'unsent'; code: string } | { kind: 'unanswered' }

interface Sending {
  headers: Record<string, string>
  /** Without one, the request is a GET. */
  body?: Uint8Array
  deadline: number
}

/** This much is kept back from the deadline, so that the host gets a result. */
const marginMs = 1000

/** These error codes, of Node and of Bun, which runs wld, can arise only before a request is written. */
const beforeSending: [pattern: RegExp, code: string][] = [
  [/^(ENOTFOUND|EAI_[A-Z]+)$/, 'dns_failure'],
  [/^(ECONNREFUSED|ConnectionRefused)$/, 'connection_refused'],
  [/^(UND_ERR_CONNECT_TIMEOUT|FailedToOpenSocket)$/, 'connection_failed'],
  [/^(CERT_|UNABLE_TO_(GET|VERIFY)_|ERR_TLS_CERT_)|SELF_SIGNED_CERT/, 'tls_untrusted'],
  [/^ERR_SSL_.*(WRONG_VERSION|PACKET_LENGTH|HANDSHAKE|PROTOCOL|UNRECOGNIZED_NAME)/, 'tls_failure'],
]

export async function fetchOnce(url: string, { headers, body, deadline }: Sending): Promise<Answer | NoAnswer> {
  const timeoutMs = Math.floor(deadline - Date.now() - marginMs)
  // What is sent at the last moment can only end as uncertain.
  if (timeoutMs < marginMs) return { kind: 'unsent', code: 'deadline_before_send' }
  try {
    const response = await fetch(url, {
      method: body ? 'POST' : 'GET',
      body: body as Uint8Array<ArrayBuffer> | undefined,
      // On a reused connection that the other end has just closed, nobody can tell whether a batch arrived.
      headers: { ...headers, connection: 'close' },
      redirect: 'manual',
      signal: AbortSignal.timeout(timeoutMs),
    })
    const buffer = await response.arrayBuffer().catch(() => undefined)
    return {
      kind: 'answer',
      status: response.status,
      contentType: response.headers.get('content-type')?.toLowerCase() ?? '',
      bytes: buffer && new Uint8Array(buffer),
      waitMs: waitOf(response.headers.get('retry-after') ?? ''),
    }
  } catch (error) {
    const code = whyUnsent(error as FetchError)
    return code ? { kind: 'unsent', code } : { kind: 'unanswered' }
  }
}

/** `Retry-After` is a number of seconds, or a date. */
function waitOf(retryAfter: string): number | undefined {
  const ms = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now()
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0)
}

/** Returns undefined unless the bytes are a JSON object. */
export function parseObject(bytes: Uint8Array | undefined): Record<string, unknown> | undefined {
  try {
    const json = JSON.parse(new TextDecoder().decode(bytes))
    return typeof json === 'object' && json !== null ? json : undefined
  } catch {
    return undefined
  }
}

interface FetchError extends Error {
  code?: unknown
  syscall?: string
  cause?: FetchError
  errors?: FetchError[]
}

/** Any failure that is not known to come first may have come after the batch arrived. */
function whyUnsent({ code, syscall, message, cause, errors }: FetchError): string | undefined {
  const known = beforeSending.find(([pattern]) => pattern.test(String(code)))
  if (known) return known[1]
  if (syscall === 'connect' || errors?.every((error) => error.syscall === 'connect')) return 'connection_failed'
  if (message?.includes('before secure TLS connection was established')) return 'tls_failure'
  return cause && whyUnsent(cause)
}
