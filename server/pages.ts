import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { serveStatic } from '@hono/node-server/serve-static'
import { Hono, type MiddlewareHandler } from 'hono'
import { tarballPath } from '../protocol/team/install.ts'
import { securityHeaders } from './http/replies.ts'
import type { Env } from './http/route.ts'
import { tarballOf } from './tarball.ts'

const pagePolicy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "font-src 'self'",
  "connect-src 'self'",
  "frame-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ')

const pageHeaders = {
  ...securityHeaders,
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': pagePolicy,
  'cross-origin-opener-policy': 'same-origin',
  'cache-control': 'no-cache',
  'x-robots-tag': 'noindex',
}

/**
 * The frame that draws diagrams is sandboxed, so it cannot read the page's key, and it may load only our scripts.
 * WebKit matches nothing to 'self' in a sandbox, and behind a proxy only the page knows our origin, so the page names it.
 */
function frameHeaders(origin = ''): Record<string, string> {
  const scripts = /^https?:\/\/[a-z\d.-]+(?::\d+)?$/.test(origin) ? `'self' ${origin}` : "'self'"
  return {
    ...pageHeaders,
    'content-security-policy': `default-src 'none'; script-src ${scripts}; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; sandbox allow-scripts`,
    'x-frame-options': 'SAMEORIGIN',
  }
}

const assetHeaders = {
  ...securityHeaders,
  // An asset's name holds a hash of its content.
  'cache-control': 'public, max-age=31536000, immutable',
  vary: 'accept-encoding',
  // To the sandboxed frame, every origin is foreign.
  'access-control-allow-origin': '*',
}

/** The built pages, their assets and the package that holds them. `prefix` is the public URL's path. */
export function pages(webFolder: string, prefix: string): Hono<Env> {
  // Assets have relative addresses where they can, so that a page also works behind a proxy that adds a path.
  const read = (name: string, root: string): string =>
    readFileSync(join(webFolder, name), 'utf8').replaceAll('"./assets/', `"${root}/assets/`)
  const page = (name: string, root: string): (() => Response) => {
    const html = read(name, root)
    return () => new Response(html, { headers: pageHeaders })
  }
  const frame = read('diagram.html', '.')
  const assets = serveStatic({
    root: join(webFolder, 'assets'),
    rewriteRequestPath: (_, c) => c.req.param('name') ?? '',
    precompressed: true,
    onFound(_, c) {
      for (const [name, value] of Object.entries(assetHeaders)) c.header(name, value)
    },
  })
  return new Hono<Env>({ strict: false })
    .get('/', page('home.html', prefix || '.'))
    .get('/diagram', (c) => new Response(frame, { headers: frameHeaders(c.req.query('origin')) }))
    .get('/console', withoutSlash, page('console.html', '.'))
    .get('/sign-in', withoutSlash, page('console.html', '.'))
    .get('/p/:spaceId', withoutSlash, page('review.html', '..'))
    .get('/s/:spaceId', withoutSlash, page('session.html', '..'))
    .get(tarballPath, tarballOf(join(webFolder, '..', '..')))
    .get('/assets/:name', assets)
}

/** A slash at the end would move what the page's relative addresses lead to. */
const withoutSlash: MiddlewareHandler<Env> = async (c, next) => {
  const { pathname, search } = new URL(c.req.url)
  if (!pathname.endsWith('/')) return next()
  const location = `../${pathname.split('/').at(-2)}${search}`
  return new Response(null, { status: 308, headers: { ...securityHeaders, location } })
}
