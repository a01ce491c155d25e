import type { IncomingMessage } from 'node:http'
import { parse, serialize } from 'hono/utils/cookie'
import { addSignIn, findLiveSignIn, markEnded, type SignInRow } from '../../db/team/sign-ins.ts'
import { Refusal } from '../../protocol/errors.ts'
import { type Actor, signInLabel } from '../../protocol/team/audit.ts'
import { csrfHeader, type Role } from '../../protocol/team/console.ts'
import { lifetimesMs } from '../../protocol/team/links.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { redeemLink } from './links.ts'
import { idInToken, signToken } from './tokens.ts'

/** A browser sends a host's cookies to all its ports, so two servers on one host need different names. */
function cookieName(publicUrl: string): string {
  const { port } = new URL(publicUrl)
  return port ? `planhouse_sign_in_${port}` : 'planhouse_sign_in'
}

export function actorOf(signIn: SignInRow, address: string | null): Actor {
  return { channel: 'console', name: signInLabel(signIn), address }
}

export async function signInByLink(
  store: Store,
  linkToken: string,
  { userAgent = '', address }: { userAgent: string | undefined; address: string | null },
): Promise<{ signIn: SignInRow; token: string }> {
  const now = store.now()
  const expiresAt = new Date(now.getTime() + lifetimesMs.signIn)
  const signIn = await redeemLink(store, 'login', linkToken, async (tx, { grants, personId }) => {
    const role = grants as Role
    const added = await addSignIn(tx, { role, personId, userAgent: userAgent.slice(0, 300), expiresAt }, now)
    await audit(tx, { ...store, actor: actorOf(added, address) }, 'signed_in', `as ${role}`)
    return added
  })
  return { signIn, token: await signToken(store, 'console', signIn.id, expiresAt) }
}

/** False if there is no such sign-in. */
export function endSignIn(store: Store, id: string, action: 'signed_out' | 'sign_in_ended'): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const ended = await markEnded(tx, id, store.now())
    if (ended) await audit(tx, store, action, action === 'signed_out' ? '' : signInLabel(ended))
    return ended !== undefined
  })
}

/** The header that sets the cookie or, without a token, removes it. */
export function signInCookie(publicUrl: string, token?: string): Record<string, string> {
  const cookie = serialize(cookieName(publicUrl), token ?? '', {
    // Without a Path it goes only to …/api/console, whatever a proxy puts before that.
    httpOnly: true,
    sameSite: 'Strict',
    secure: publicUrl.startsWith('https:'),
    maxAge: token ? lifetimesMs.signIn / 1000 : 0,
  })
  return { 'set-cookie': cookie }
}

/** Asks the database every time, so that an ended sign-in is of no use to whoever kept its cookie. */
export async function requireSignIn(
  store: Store,
  publicUrl: string,
  request: IncomingMessage,
  role: Role,
): Promise<SignInRow> {
  const name = cookieName(publicUrl)
  const id = await idInToken(store, 'console', parse(request.headers.cookie ?? '', name)[name])
  const signIn = id && (await findLiveSignIn(store.sql, id, store.now()))
  if (!signIn) throw new Refusal('unauthorized', 'You are not signed in. "planhouse login" on the server makes a link.')
  if (role === 'owner' && signIn.role !== role) throw new Refusal('forbidden', 'This takes an owner. You are a viewer.')
  return signIn
}

/** SameSite alone would let in another port or subdomain of the same site. */
export function refuseCrossSite({ method, headers }: IncomingMessage): void {
  if (method !== 'POST') return
  if (headers[csrfHeader] !== undefined && (headers['sec-fetch-site'] ?? 'same-origin') === 'same-origin') return
  throw new Refusal('forbidden', `A change must come from the console's own page, with the header ${csrfHeader}.`)
}
