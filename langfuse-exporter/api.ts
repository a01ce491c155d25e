// One request to Langfuse's public API.
import type { ExportContext } from '../protocol/exporters/contract.ts'
import { fetchOnce, type NoAnswer, parseObject } from './otlp/http.ts'

/** `body` is empty unless the reply is a JSON object. It is never logged: a receipt holds the public key. */
export type LangfuseReply =
  { kind: 'answer'; status: number; body: Record<string, unknown>; isJson: boolean; waitMs?: number } | NoAnswer

export const sendRoute = '/otel/v1/traces'

export async function request(context: ExportContext, route: string, body?: Uint8Array): Promise<LangfuseReply> {
  const base = baseOf(context.endpoint)
  const { publicKey = '', secretKey = '' } = context.credentials
  if (!base || !secretKey.trim()) return { kind: 'unsent', code: 'invalid_configuration' }
  const headers = {
    authorization: `Basic ${Buffer.from(`${publicKey.trim()}:${secretKey.trim()}`).toString('base64')}`,
    'x-langfuse-ingestion-version': '4',
    ...(body && { 'content-type': 'application/json' }),
  }
  const reply = await fetchOnce(`${base}/api/public${route}`, { headers, body, deadline: context.deadline })
  if (reply.kind !== 'answer') return reply
  const json = parseObject(reply.bytes)
  return { kind: 'answer', status: reply.status, body: json ?? {}, isJson: json !== undefined, waitMs: reply.waitMs }
}

/** Langfuse's guides give addresses that end in an API path. A path before that belongs to the base. */
function baseOf(endpoint: string): string | undefined {
  if (!URL.canParse(endpoint)) return undefined
  const { origin, pathname, search } = new URL(endpoint)
  return search ? undefined : origin + pathname.replace(/\/api\/public(\/.*)?$/, '').replace(/\/$/, '')
}
