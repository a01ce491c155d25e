// What a reply proves, whoever gives it. A receiver may count a resent span twice, so a reply that proves nothing is
// `uncertain`.
import type { DeliveryResult } from '../../protocol/exporters/contract.ts'
import type { NoAnswer } from './http.ts'

export type CodedResult = DeliveryResult & { code: string }
export type NotAccepted = Extract<CodedResult, { outcome: 'not_accepted' }>

export function refused(retry: NotAccepted['retry'], code: string, retryAfterMs?: number): NotAccepted {
  return { outcome: 'not_accepted', retry, code, ...(retryAfterMs && { retryAfterMs }) }
}

/** The receiver has stored nothing of the request, and does not say which of its spans is at fault. */
export function refusedAsGroup(code: string, spans: number): NotAccepted {
  return { ...refused('permanent', code), ...(spans > 1 && { asGroup: true }) }
}

export function resultOfNoAnswer(reply: NoAnswer): CodedResult {
  if (reply.kind === 'unanswered') return { outcome: 'uncertain', code: 'transport_or_response_failure' }
  return refused(reply.code === 'invalid_configuration' ? 'needs_correction' : 'retryable', reply.code)
}

/** Judges an answer by its status alone, for when its body says nothing that the caller knows. */
export function resultOfStatus({ status, waitMs }: { status: number; waitMs?: number }, spans: number): CodedResult {
  const code = `http_${status}`
  if (status < 300) return { outcome: 'uncertain', code: 'ambiguous_response' }
  if (status === 429) return refused('retryable', code, waitMs)
  if (status === 413) return refusedAsGroup(code, spans)
  // Redirects are never followed. 303 is left out, because it says that the request was carried out.
  const isRedirect = [301, 302, 307, 308].includes(status)
  // The credentials or the address are wrong. That includes a proxy's own 400, which is no fault of the items.
  const isRefusal = status >= 400 && status < 500 && status !== 408
  return isRedirect || isRefusal ? refused('needs_correction', code) : { outcome: 'uncertain', code }
}
