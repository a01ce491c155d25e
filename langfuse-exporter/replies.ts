// What Langfuse's own words in a reply prove.
import type { LangfuseReply } from './api.ts'
import {
  type CodedResult,
  type NotAccepted,
  refused,
  refusedAsGroup,
  resultOfNoAnswer,
  resultOfStatus,
} from './otlp/results.ts'

const suspendedWaitMs = 5 * 60_000

export function classify(reply: LangfuseReply, spans: number): CodedResult {
  if (reply.kind !== 'answer') return resultOfNoAnswer(reply)
  const { status, body, waitMs } = reply
  const says = (start: string): boolean => [body.error, body.message].some((text) => String(text).startsWith(start))
  const later = refused('retryable', `http_${status}`, waitMs)

  if (status === 200 && body.name === 'otel-ingestion-job') return { outcome: 'accepted', code: 'langfuse_queued' }
  if (status === 408 && says('Request body read timed out')) return later
  // A proxy also says 503 when it has lost a request halfway.
  const isShedding = waitMs && (says('OTel ingestion worker is busy') || says('Blob storage is throttling uploads'))
  if (status === 503 && (isShedding || body.message === 'Service Unavailable')) return later
  if (status === 400 && says('Failed to read request body')) return later
  if (status === 400 && 'error' in body) return refusedAsGroup('http_400', spans)
  if (status === 403 && says('Ingestion suspended')) return refused('retryable', 'ingestion_suspended', suspendedWaitMs)
  return resultOfStatus(reply, spans)
}

/** Judges a request that carried no span, so that nothing is uncertain and nothing is an item's fault. */
export function refusalOf(reply: LangfuseReply): NotAccepted {
  if (reply.kind === 'unanswered') return refused('retryable', 'connection_failed')
  if (reply.kind === 'answer' && reply.status < 300) return refused('retryable', 'not_langfuse')
  const result = classify(reply, 0)
  if (result.outcome !== 'not_accepted') return refused('retryable', result.code)
  return result.retry === 'permanent' ? refused('needs_correction', result.code) : result
}
