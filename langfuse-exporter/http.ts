// One request to Langfuse's public API. It never throws, retries or follows a redirect.
import type { ExportContext } from '../protocol/exporters/contract.ts'

/** `body` is empty unless the reply is a JSON object. It is never logged: a receipt holds the public key. */
export type Answered = {
  kind: 'answer'
  status: number
  body: Record<string, unknown>
  isJson: boolean
  waitMs?: number
}
export type LangfuseReply = Answered | { kind: 'unsent'; code: string } | { kind: 'unanswered' }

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

export async function request(context: ExportContext, route: string, body?: string): Promise<LangfuseReply> {
  const base = baseOf(context.endpoint)
  const { publicKey = '', secretKey = '' } = context.credentials
  if (!base || !secretKey.trim()) return { kind: 'unsent', code: 'invalid_configuration' }
  const timeoutMs = Math.floor(context.deadline - Date.now() - marginMs)
  // What is sent at the last moment can only end as uncertain.
  if (timeoutMs < marginMs) return { kind: 'unsent', code: 'deadline_before_send' }
  try {
    const response = await fetch(`${base}/api/public${route}`, {
      method: body ? 'POST' : 'GET',
      body,
      headers: {
        authorization: `Basic ${Buffer.from(`${publicKey.trim()}:${secretKey.trim()}`).toString('base64')}`,
        'x-langfuse-ingestion-version': '4',
        // On a reused connection that the other end has just closed, nobody can tell whether a batch arrived.
        connection: 'close',
        ...(body && { 'content-type': 'application/json' }),
      },
      redirect: 'manual',
      signal: AbortSignal.timeout(timeoutMs),
    })
    const json: unknown = await response.json().catch(() => undefined)
    const isJson = typeof json === 'object' && json !== null
    const waitMs = Number(response.headers.get('retry-after')) * 1000 || undefined
    return { kind: 'answer', status: response.status, body: isJson ? { ...json } : {}, isJson, waitMs }
  } catch (error) {
    const code = whyUnsent(error as FetchError)
    return code ? { kind: 'unsent', code } : { kind: 'unanswered' }
  }
}

/** Langfuse's guides give addresses that end in an API path. A path before that belongs to the base. */
function baseOf(endpoint: string): string | undefined {
  if (!URL.canParse(endpoint)) return undefined
  const { origin, pathname, search } = new URL(endpoint)
  return search ? undefined : origin + pathname.replace(/\/api\/public(\/.*)?$/, '').replace(/\/$/, '')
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
