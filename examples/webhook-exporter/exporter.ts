// Posts each observation as JSON. Copy this folder to start an exporter: see docs/writing-an-exporter.md.

interface Context {
  endpoint: string
  externalProject: string
  credentials: Record<string, string>
  deadline: number
}

type Result =
  | { outcome: 'accepted' | 'uncertain'; code: string }
  | { outcome: 'not_accepted'; retry: 'retryable' | 'needs_correction' | 'permanent'; code: string }

export async function deliver(observation: object, context: Context): Promise<Result> {
  try {
    const response = await fetch(context.endpoint, {
      method: 'POST',
      headers: { authorization: `Bearer ${context.credentials.token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ project: context.externalProject, observation }),
      // A redirect could lead anywhere, and the owner approved this one address.
      redirect: 'manual',
      signal: AbortSignal.timeout(Math.max(0, context.deadline - Date.now() - 1000)),
    })
    await response.body?.cancel()
    return resultOf(response.status)
  } catch (error) {
    // These failures come before a request is written. Planhouse can tell the other such failures by itself.
    const { code } = (error as { cause?: { code?: string } }).cause ?? {}
    return code === 'ECONNREFUSED' || code === 'ENOTFOUND'
      ? { outcome: 'not_accepted', retry: 'retryable', code: 'connection_failed' }
      : { outcome: 'uncertain', code: 'transport_or_response_failure' }
  }
}

function resultOf(status: number): Result {
  const code = `http_${status}`
  if (status < 300) return { outcome: 'accepted', code }
  if (status === 429) return { outcome: 'not_accepted', retry: 'retryable', code }
  // The token or the address is wrong. A redirect says that the right address is another.
  if ([301, 302, 307, 308, 401, 403, 404, 405].includes(status))
    return { outcome: 'not_accepted', retry: 'needs_correction', code }
  if ([400, 413, 422].includes(status)) return { outcome: 'not_accepted', retry: 'permanent', code }
  // A 500 may come after the observation was stored.
  return { outcome: 'uncertain', code }
}
