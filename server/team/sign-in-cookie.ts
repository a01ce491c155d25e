import { generateCookie, getCookie } from 'hono/cookie'
import type { SignInRow } from '../../db/team/sign-ins.ts'
import { Refusal } from '../../protocol/errors.ts'
import { csrfHeader } from '../../protocol/team/console.ts'
import type { Store } from '../context.ts'
import type { HttpContext } from '../http/route.ts'
import { signToken } from './tokens.ts'

/** A browser sends a host's cookies to all its ports, so two servers on one host need different names. */
function cookieName(publicUrl: string): string {
  const { port } = new URL(publicUrl)
  return port ? `planhouse_sign_in_${port}` : 'planhouse_sign_in'
}

export function tokenInCookie(c: HttpContext, publicUrl: string): string | undefined {
  return getCookie(c, cookieName(publicUrl))
}

/** Adds the sign-in's cookie to a reply or, without a sign-in, removes the cookie. */
export async function withCookie(
  reply: Response,
  store: Store,
  publicUrl: string,
  signIn?: SignInRow,
): Promise<Response> {
  const api = new URL(`${publicUrl}/api`).pathname
  const set = (path: string, token = '', maxAge = 0): void => {
    const options = {
      path,
      maxAge,
      httpOnly: true,
      sameSite: 'Strict',
      secure: publicUrl.startsWith('https:'),
    } as const
    reply.headers.append('set-cookie', generateCookie(cookieName(publicUrl), token, options))
  }
  if (!signIn) set(api)
  else {
    const token = await signToken(store, 'console', signIn.id, signIn.expiresAt)
    set(api, token, Math.floor((signIn.expiresAt.getTime() - store.now().getTime()) / 1000))
  }
  // A browser that signed in to 0.1.0 keeps its cookie under this longer path, where it would hide the new one.
  set(`${api}/console`)
  return reply
}

/**
 * SameSite alone would let in another port or subdomain of the same site. Hono's `csrf` middleware is not used, because
 * it checks only requests with a form's content type.
 */
export function isCrossSite({ req }: HttpContext): boolean {
  if (req.method !== 'POST') return false
  return req.header(csrfHeader) === undefined || (req.header('sec-fetch-site') ?? 'same-origin') !== 'same-origin'
}

export function refuseCrossSite(c: HttpContext): void {
  if (!isCrossSite(c)) return
  throw new Refusal('forbidden', `A change must come from the console's own page, with the header ${csrfHeader}.`)
}
