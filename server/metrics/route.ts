import { Refusal } from '../../protocol/errors.ts'
import type { Endpoint } from '../context.ts'
import { securityHeaders } from '../http/replies.ts'
import { hashSecret } from '../plans/access.ts'
import type { Metrics } from './metrics.ts'

/** Every caller needs the token, because behind a proxy, every caller can look private. */
export function metricsRoute(metrics: Metrics | undefined): Endpoint {
  return {
    method: 'GET',
    path: '/metrics',
    async handle(c) {
      if (!metrics) throw new Refusal('not_found', 'Metrics are off. Set PLANHOUSE_METRICS_TOKEN to turn them on.')
      const token = /^bearer\s+(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1] ?? ''
      // Comparing hashes keeps the time taken from telling how much of a guess was right.
      if (hashSecret(token) !== hashSecret(metrics.token)) {
        throw new Refusal('unauthorized', 'Send PLANHOUSE_METRICS_TOKEN as "Authorization: Bearer <token>".')
      }
      const headers = { 'content-type': metrics.contentType, 'cache-control': 'no-store', ...securityHeaders }
      return new Response(await metrics.scrape(), { headers })
    },
  }
}
