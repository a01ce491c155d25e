// What a reply to a send proves. Langfuse counts a resent span twice, so any reply that proves nothing is `uncertain`.
import type { DeliveryResult } from '../protocol/exporters/contract.ts'
import type { Answered, LangfuseReply } from './http.ts'

export type NotAccepted = Extract<DeliveryResult, { outcome: 'not_accepted' }> & { code: string }

const suspendedWaitMs = 5 * 60_000

export function refused(retry: NotAccepted['retry'], code: string, retryAfterMs?: number): NotAccepted {
  return { outcome: 'not_accepted', retry, code, ...(retryAfterMs && { retryAfterMs }) }
}

export function classify(reply: LangfuseReply): DeliveryResult & { code: string } {
  switch (reply.kind) {
    case 'unsent':
      return refused(reply.code === 'invalid_configuration' ? 'needs_correction' : 'retryable', reply.code)
    case 'unanswered':
      return { outcome: 'uncertain', code: 'transport_or_response_failure' }
    case 'answer':
      if (reply.status === 200 && reply.body.name === 'otel-ingestion-job') {
        return { outcome: 'accepted', code: 'langfuse_queued' }
      }
      return (
        refusalIn(reply) ?? { outcome: 'uncertain', code: reply.status < 300 ? 'ambiguous_response' : codeOf(reply) }
      )
  }
}

function refusalIn(answer: Answered): NotAccepted | undefined {
  const { status, body, waitMs } = answer
  const says = (start: string): boolean => [body.error, body.message].some((text) => String(text).startsWith(start))
  const later = refused('retryable', codeOf(answer), waitMs)

  // Redirects are never followed. 303 is left out, because it says that the request was carried out.
  if ([301, 302, 307, 308].includes(status)) return refused('needs_correction', codeOf(answer))
  if (status === 429) return later
  if (status === 408) return says('Request body read timed out') ? later : undefined
  if (status === 503) {
    // Only Langfuse's own words count, because a proxy also says 503 when it has lost a request halfway.
    const isShedding = waitMs && (says('OTel ingestion worker is busy') || says('Blob storage is throttling uploads'))
    return isShedding || body.message === 'Service Unavailable' ? later : undefined
  }
  if (status === 400 && says('Failed to read request body')) return later
  if (status === 403 && says('Ingestion suspended')) return refused('retryable', 'ingestion_suspended', suspendedWaitMs)
  if (status === 413 || (status === 400 && 'error' in body)) return refused('permanent', codeOf(answer))
  // The keys or the address are wrong. That includes a proxy's own 400, which is no fault of the items.
  return status >= 400 && status < 500 ? refused('needs_correction', codeOf(answer)) : undefined
}

function codeOf({ status }: Answered): string {
  return `http_${status}`
}

/** Judges a request that carried no span, so that nothing is uncertain and nothing is an item's fault. */
export function refusalOf(reply: LangfuseReply): NotAccepted {
  if (reply.kind === 'unanswered') return refused('retryable', 'connection_failed')
  if (reply.kind === 'answer' && reply.status < 300) return refused('retryable', 'not_langfuse')
  const result = classify(reply)
  if (result.outcome !== 'not_accepted') return refused('retryable', result.code)
  return result.retry === 'permanent' ? refused('needs_correction', result.code) : result
}
