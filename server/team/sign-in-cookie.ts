import { generateCookie, getCookie } from 'hono/cookie'
import { Refusal } from '../../protocol/errors.ts'
import { csrfHeader } from '../../protocol/team/console.ts'
import { lifetimesMs } from '../../protocol/team/links.ts'
import type { HttpContext } from '../http/route.ts'

/** A browser sends a host's cookies to all its ports, so two servers on one host need different names. */
function cookieName(publicUrl: string): string {
  const { port } = new URL(publicUrl)
  return port ? `planhouse_sign_in_${port}` : 'planhouse_sign_in'
}

export function tokenInCookie(c: HttpContext, publicUrl: string): string | undefined {
  return getCookie(c, cookieName(publicUrl))
}

/** The header that sets the cookie or, without a token, removes it. */
export function signInCookie(publicUrl: string, token?: string): Record<string, string> {
  const cookie = generateCookie(cookieName(publicUrl), token ?? '', {
    // Without a Path the cookie goes only to …/api/console, whatever a proxy puts before that.
    path: undefined,
    httpOnly: true,
    sameSite: 'Strict',
    secure: publicUrl.startsWith('https:'),
    maxAge: token ? lifetimesMs.signIn / 1000 : 0,
  })
  return { 'set-cookie': cookie }
}

/**
 * SameSite alone would let in another port or subdomain of the same site. Hono's `csrf` middleware is not used, because
 * it checks only requests with a form's content type.
 */
export function refuseCrossSite({ req }: HttpContext): void {
  if (req.method !== 'POST') return
  if (req.header(csrfHeader) !== undefined && (req.header('sec-fetch-site') ?? 'same-origin') === 'same-origin') return
  throw new Refusal('forbidden', `A change must come from the console's own page, with the header ${csrfHeader}.`)
}
