// What the identity provider says about someone who signed in, and whether that puts them on the team's lists.
import * as v from 'valibot'
import type { Identity } from '../../db/team/identities.ts'
import { Email, maxNameLength, Name } from '../../protocol/team/names.ts'
import type { Policy } from '../policy.ts'

export interface Account extends Identity {
  name: string
  /** An address that the provider has not verified is anybody's claim, so it is left out. */
  verifiedEmail: string | undefined
  /** The domain whose administrators vouch for this account. */
  domain: string | undefined
  groups: unknown[]
}

type Claims = Record<string, unknown>

export function accountOf(
  idToken: Claims & { iss: string; sub: string },
  userInfo: Claims,
  groupsClaim: string,
): Account {
  const claims = { ...userInfo, ...idToken }
  // The address and its verification must come from one source. Some providers send the flag as a string.
  const verifiedEmail = [idToken, userInfo]
    .filter((source) => source.email_verified === true || source.email_verified === 'true')
    .map((source) => parsed(Email, source.email))
    .find(Boolean)
  // Anyone can open a private Google account under a work address, and keep it after leaving. Those have no `hd`.
  const isVouchedFor = idToken.iss !== 'https://accounts.google.com' || typeof idToken.hd === 'string'
  const names = [claims.name, claims.preferred_username, verifiedEmail]
  return {
    issuer: idToken.iss,
    subject: idToken.sub,
    name:
      names.map((name) => parsed(Name, typeof name === 'string' && name.slice(0, maxNameLength))).find(Boolean) ??
      'Member',
    verifiedEmail,
    domain: isVouchedFor ? verifiedEmail?.split('@')[1] : undefined,
    groups: [claims[groupsClaim] ?? []].flat(),
  }
}

export function isListed({ domain, groups }: Account, policy: Pick<Policy, 'oidcDomains' | 'oidcGroups'>): boolean {
  return (
    policy.oidcDomains.some((listed) => listed === domain) ||
    policy.oidcGroups.some((listed) => groups.includes(listed))
  )
}

/** Whether every word of a name occurs in the account's own name or in its email before the "@". */
export function goesBy({ name, verifiedEmail = '' }: Account, otherName: string): boolean {
  const own = wordsOf(`${name} ${verifiedEmail.split('@')[0]}`)
  const wanted = wordsOf(otherName)
  return wanted.length > 0 && wanted.every((word) => own.includes(word))
}

function wordsOf(name: string): string[] {
  return (
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/\p{L}+/gu) ?? []
  )
}

function parsed(schema: v.GenericSchema<unknown, string>, value: unknown): string | undefined {
  const result = v.safeParse(schema, value)
  return result.success ? result.output : undefined
}
