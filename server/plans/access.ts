import { LRUCache } from 'lru-cache'
import { type Claim, checkClaims } from '../../db/plans/access.ts'
import { Refusal } from '../../protocol/errors.ts'
import { type Scope, scopes, uuidPattern } from '../../protocol/plans/link.ts'
import type { Context } from '../context.ts'
import { hashSecret } from '../http/secrets.ts'
import { batched } from './batching.ts'

/** The caller's link and the version of its space, as the database had them when they were checked. */
export interface Access extends Claim {
  linkId: string
  scope: Scope
  version: number
  latestRevision: number
}

export type CheckClaim = (claim: Claim) => Promise<Access>

export const spaceGone = (): Refusal =>
  new Refusal('not_found', 'This Plan does not exist. It was deleted or has expired.')

export const linkRefused = (): Refusal =>
  new Refusal('forbidden', 'This link is wrong or has been revoked. Ask a maintainer of the Plan for a new one.')

export function claimOf(spaceId: string, capability: string | undefined): Claim {
  if (!capability)
    throw new Refusal('unauthorized', 'Send the "cap" value of the link as "Authorization: Bearer <cap>".')
  if (!uuidPattern.test(spaceId)) throw spaceGone()
  return { spaceId: spaceId.toLowerCase(), capabilityHash: hashSecret(capability) }
}

/** Asks the database every time, so that no replica serves a revoked link or a stale reply. */
export function createClaimChecker({ sql, now }: Context): CheckClaim {
  return batched<Claim, Access>(async (claims) => {
    const results = await checkClaims(sql, claims, now())
    return claims.map(({ spaceId, capabilityHash }, index) => {
      const { version, latestRevision, linkId, scope } = results[index] ?? {}
      if (!version || !latestRevision) return spaceGone()
      if (!linkId || !scope) return linkRefused()
      return { spaceId, capabilityHash, linkId, scope, version, latestRevision }
    })
  })
}

type WithAccess = <T>(claim: Claim, write: (access: Access) => Promise<T>) => Promise<T>

/**
 * Saves a round trip for a link that has just written: `editSpaces` checks it again in the write's own transaction.
 * The `version` and `latestRevision` of a remembered access are stale.
 */
export function rememberingWriters(checkClaim: CheckClaim): WithAccess {
  const writers = new LRUCache<string, Access>({ max: 1000 })
  return async (claim, write) => {
    const key = claim.spaceId + claim.capabilityHash
    const known = writers.get(key)
    const access = known ?? (await checkClaim(claim))
    try {
      const result = await write(access)
      writers.set(key, access)
      return result
    } catch (error) {
      writers.delete(key)
      // A revoked link or a deleted space is named before any fault of the body.
      if (known && error instanceof Refusal) await checkClaim(claim)
      throw error
    }
  }
}

export function requireScope(access: Access, scope: Scope): void {
  if (scopes.indexOf(access.scope) >= scopes.indexOf(scope)) return
  const needed = scope === 'maintainer' ? 'the maintainer link' : 'a reviewer link'
  const held = access.scope === 'readonly' ? 'read-only' : 'a reviewer link'
  throw new Refusal('forbidden', `This takes ${needed} of the Plan, and yours is ${held}.`)
}
