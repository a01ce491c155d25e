import { Hono } from 'hono'
import { type ErrorCode, Refusal } from '../protocol/errors.ts'
import type { Context } from './context.ts'
import { probeRoutes } from './doctor/probes.ts'
import { healthRoutes } from './health.ts'
import { jsonReply, refusalFor, refusalReply, securityHeaders } from './http/replies.ts'
import type { Env } from './http/route.ts'
import { routerByMethod } from './http/router.ts'
import { throttled } from './http/throttled-log.ts'
import type { Metrics } from './metrics/metrics.ts'
import { metricsRoute } from './metrics/route.ts'
import { pages } from './pages.ts'
import { createClaimChecker } from './plans/access.ts'
import { planRoutes } from './plans/routes.ts'
import { Visitors } from './plans/visitors.ts'
import { Watchers } from './plans/watchers.ts'
import { consoleRoutes } from './team/console-routes.ts'
import { collectorRoutes } from './usage/collector-routes.ts'
import { reportRoutes } from './usage/report-route.ts'

export interface SiteOptions {
  publicUrl: string
  version: string
  webFolder: string
  configSchema: object
  /** A secret that connects the server's own machine, as often as it is presented. */
  localInvite: string
}

export interface App {
  fetch: Hono<Env>['fetch']
  routes: { method: string; path: string }[]
  /** Ends the event streams, which would otherwise never let the server stop. */
  close(): void
}

// The owner can lift these limits, so the log tells them when one refuses a request.
const limitCodes: ErrorCode[] = ['creation_refused', 'rate_limited', 'quota_exceeded', 'storage_full', 'wrong_path']

export function createApp(context: Context, site: SiteOptions, metrics?: Metrics): App {
  const prefix = new URL(site.publicUrl).pathname.replace(/\/$/, '')
  const checkClaim = createClaimChecker(context)
  const watchers = new Watchers(context, checkClaim)
  const routes = [
    ...planRoutes(context, checkClaim, watchers, new Visitors(context, site.publicUrl)),
    ...collectorRoutes(context, site.localInvite, site.publicUrl),
    ...reportRoutes(context),
    ...healthRoutes(context.sql),
  ]
  const endpoints = [
    ...routes,
    ...consoleRoutes(context, site),
    ...probeRoutes(context, site.publicUrl),
    metricsRoute(metrics),
  ].map((endpoint) => metrics?.requests.named(endpoint) ?? endpoint)
  const pageRoutes = pages(site.webFolder, prefix)

  // The API has no middleware, because Hono calls a lone handler directly, and a cached read is mostly such overhead.
  const app = new Hono<Env>({ strict: false, router: routerByMethod() })
  let document: Promise<object> | undefined
  // A proxy may or may not strip the public URL's path.
  for (const base of new Set([prefix, ''])) {
    for (const { method, path, handle } of endpoints) app.on(method, base + path, handle)
    app.get(`${base}/openapi.json`, async () => {
      document ??= import('./http/openapi.ts').then(({ openApiDocument }) => openApiDocument(routes, site))
      return jsonReply(200, await document)
    })
    app.get(`${base}/config.schema.json`, () => jsonReply(200, site.configSchema))
    app.route(base || '/', pageRoutes)
  }

  const log = throttled(context.log, context.now)
  const refuse = (refusal: Refusal): Response => {
    if (limitCodes.includes(refusal.code)) log.warn({ cause: refusal.message }, `Refused a request: ${refusal.code}`)
    return refusalReply(refusal)
  }
  app.notFound((c) => {
    const refusal = unknownRoute(c.req.path, prefix)
    const isBrowsing = c.req.method === 'GET' && c.req.header('accept')?.includes('text/html')
    return isBrowsing && refusal.code === 'not_found' ? noPage(site.publicUrl) : refuse(refusal)
  })
  app.onError((error) => refuse(refusalFor(error, log)))
  return { fetch: metrics?.requests.timing(app.fetch) ?? app.fetch, routes: app.routes, close: () => watchers.close() }
}

function noPage(publicUrl: string): Response {
  const text = `There is no page at this address. If you followed a link, copy it again, whole. Planhouse starts at ${publicUrl}/`
  return new Response(text, {
    status: 404,
    headers: { 'content-type': 'text/plain; charset=utf-8', ...securityHeaders },
  })
}

function unknownRoute(path: string, prefix: string): Refusal {
  const base = /^(.*)\/api\/spaces\/[^/]+(?:\/lifecycle)?$/.exec(path)?.[1]
  if (!base || base === prefix) return new Refusal('not_found', 'This server has no such route.')
  // wld would take a 404 here for a deleted space, and wipe its secrets over a slip in a proxy's settings.
  return new Refusal(
    'wrong_path',
    'The path before /api/spaces is not the one in PLANHOUSE_PUBLIC_URL. Correct that setting, the proxy or the URL.',
  )
}
