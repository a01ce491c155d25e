import { Refusal } from '../../protocol/errors.ts'
import { securityHeaders } from '../http/replies.ts'
import type { Endpoint } from '../http/route.ts'
import { bearerToken, isSameSecret } from '../http/secrets.ts'
import type { Metrics } from './metrics.ts'

/** Every caller needs the token, because behind a proxy, every caller can look private. */
export function metricsRoute(metrics: Metrics | undefined): Endpoint {
  return {
    method: 'GET',
    path: '/metrics',
    async handle(c) {
      if (!metrics) throw new Refusal('not_found', 'Metrics are off. Set PLANHOUSE_METRICS_TOKEN to turn them on.')
      if (!isSameSecret(bearerToken(c.env.incoming) ?? '', metrics.token)) {
        throw new Refusal('unauthorized', 'Send PLANHOUSE_METRICS_TOKEN as "Authorization: Bearer <token>".')
      }
      const headers = { 'content-type': metrics.contentType, 'cache-control': 'no-store', ...securityHeaders }
      return new Response(await metrics.scrape(), { headers })
    },
  }
}
