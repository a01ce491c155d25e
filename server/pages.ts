import { readdirSync, readFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Hono, type MiddlewareHandler } from 'hono'
import { getMimeType } from 'hono/utils/mime'
import { tarballPath } from '../protocol/team/install.ts'
import { securityHeaders } from './http/replies.ts'
import type { Env } from './http/route.ts'
import { tarballOf } from './tarball.ts'

const pagePolicy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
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

// The frame that draws diagrams. It has no origin, so it cannot read the page's key, and it may load only our scripts.
const frameHeaders = {
  ...pageHeaders,
  'content-security-policy':
    "default-src 'none'; script-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; sandbox allow-scripts",
  'x-frame-options': 'SAMEORIGIN',
}

const encodings = [
  { name: 'br', suffix: '.br' },
  { name: 'gzip', suffix: '.gz' },
]

/** The built pages, their assets and the package that holds them. `prefix` is the public URL's path. */
export function pages(webFolder: string, prefix: string): Hono<Env> {
  const assets = new Set(readdirSync(join(webFolder, 'assets')))
  const page = (name: string, root: string, headers: Record<string, string> = pageHeaders): (() => Response) => {
    const html = readFileSync(join(webFolder, name), 'utf8').replaceAll('"./assets/', `"${root}/assets/`)
    return () => new Response(html, { headers })
  }
  return (
    new Hono<Env>({ strict: false })
      .get('/', page('home.html', prefix || '.'))
      .get('/diagram', page('diagram.html', '.', frameHeaders))
      .get('/console', withoutSlash, page('console.html', '.'))
      // Relative where it can be, so that it also works behind a proxy whose path nobody told us.
      .get('/p/:spaceId', withoutSlash, page('review.html', '..'))
      .get('/s/:spaceId', withoutSlash, page('session.html', '..'))
      .get(tarballPath, tarballOf(join(webFolder, '..', '..')))
      .get('/assets/:name', async (c) => {
        const name = c.req.param('name')
        if (!assets.has(name)) return c.notFound()
        const accepted = c.req.header('accept-encoding')?.split(/\s*,\s*/) ?? []
        const encoding = encodings.find((it) => accepted.includes(it.name) && assets.has(name + it.suffix))
        const headers = {
          ...securityHeaders,
          'content-type': getMimeType(name) ?? 'application/octet-stream',
          // The name holds a hash of the content.
          'cache-control': 'public, max-age=31536000, immutable',
          vary: 'accept-encoding',
          // For the diagram frame, to which every origin is foreign.
          'access-control-allow-origin': '*',
          ...(encoding && { 'content-encoding': encoding.name }),
        }
        return new Response(await readFile(join(webFolder, 'assets', name + (encoding?.suffix ?? ''))), { headers })
      })
  )
}

/** A slash at the end would move what the page's relative addresses lead to. */
const withoutSlash: MiddlewareHandler<Env> = async (c, next) => {
  const { pathname, search } = new URL(c.req.url)
  if (!pathname.endsWith('/')) return next()
  const location = `../${pathname.split('/').at(-2)}${search}`
  return new Response(null, { status: 308, headers: { ...securityHeaders, location } })
}
