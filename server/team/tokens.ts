// A token is a signed id. What it may do, and whether it still may, is in the row that the id names.
import { JOSEError } from 'jose/errors'
import { SignJWT } from 'jose/jwt/sign'
import { jwtVerify } from 'jose/jwt/verify'
import { tokenKey } from '../../db/team/keys.ts'
import type { LinkPurpose } from '../../protocol/team/links.ts'
import type { Store } from '../context.ts'

/** A token that was signed for one purpose is refused for every other. */
type TokenUse = LinkPurpose | 'console' | 'device' | 'reports'

export async function signToken({ sql }: Store, use: TokenUse, id: string, expiresAt?: Date): Promise<string> {
  const token = new SignJWT().setProtectedHeader({ alg: 'HS256' }).setAudience(use).setSubject(id)
  if (expiresAt) token.setExpirationTime(expiresAt)
  return token.sign(await tokenKey(sql))
}

/** Returns undefined if the token is missing, forged, expired or signed for another purpose. */
export async function idInToken({ sql, now }: Store, use: TokenUse, token?: string): Promise<string | undefined> {
  if (!token) return undefined
  try {
    const options = { audience: use, algorithms: ['HS256'], currentDate: now() }
    return (await jwtVerify(token, await tokenKey(sql), options)).payload.sub
  } catch (error) {
    if (error instanceof JOSEError) return undefined
    throw error
  }
}
