// Posts one message to a channel. No result names the URL, which is a secret.
import { Webhook } from 'standardwebhooks'
import type { ChannelRow } from '../../db/notices/channels.ts'
import type { NoticeMessage } from '../../db/schema/notices.ts'
import { messageOf } from '../../protocol/errors.ts'
import { checkedEndpoint } from '../../protocol/exporters/endpoint.ts'
import { digest } from '../../protocol/hashes.ts'

export type Posted = { kind: 'taken' } | { kind: 'refused' | 'try_again'; problem: string; retryAfterMs?: number }

interface Outgoing {
  id: string
  createdAt: Date
  message: NoticeMessage
}

const timeoutMs = 15_000

/** Slack reads `<…>` as a mention or a link, and programs that copy its format also read a bare `@channel`. */
export function slackText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('@', '@\u200b')
}

function encode(
  { signingSecret }: ChannelRow,
  { id, createdAt, message }: Outgoing,
): { body: string; headers: object } {
  const { type, text, data } = message
  if (!signingSecret)
    return { body: JSON.stringify({ text: slackText(text), mrkdwn: false, unfurl_links: false }), headers: {} }
  const body = JSON.stringify({ type, timestamp: createdAt, data: { ...data, text } })
  // A retry has the same id, by which a receiver can drop it.
  const [messageId, signedAt] = [`msg_${digest(id)}`, new Date()]
  const headers = {
    'webhook-id': messageId,
    'webhook-timestamp': String(Math.floor(+signedAt / 1000)),
    'webhook-signature': new Webhook(signingSecret).sign(messageId, signedAt, body),
  }
  return { body, headers }
}

export async function post(channel: ChannelRow, httpHosts: readonly string[], notice: Outgoing): Promise<Posted> {
  try {
    // The owner may have taken the host off the list since the channel was added.
    checkedEndpoint(channel.url, channel.isLocalEndpoint, httpHosts)
  } catch (error) {
    return { kind: 'refused', problem: messageOf(error) }
  }
  const { body, headers } = encode(channel, notice)
  try {
    const response = await fetch(channel.url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body,
      // A redirect could lead to an address that the owner never approved.
      redirect: 'manual',
      signal: AbortSignal.timeout(timeoutMs),
    })
    await response.body?.cancel()
    const { ok, status } = response
    if (ok) return { kind: 'taken' }
    const problem = `It answered HTTP ${status}.`
    if (status < 500 && status !== 408 && status !== 429)
      return { kind: 'refused', problem: `${problem} Check its URL.` }
    return { kind: 'try_again', problem, retryAfterMs: Number(response.headers.get('retry-after')) * 1000 || 0 }
  } catch (error) {
    const { cause, name } = error as Error & { cause?: { code?: string } }
    return { kind: 'try_again', problem: `It did not answer (${cause?.code ?? name}).` }
  }
}
