import type { Scope } from '../../protocol/plans/link.ts'
import type { Sql } from '../connection.ts'

/** What a request presents to get at a space. */
export interface Claim {
  spaceId: string
  capabilityHash: string
}

/** `version` is null if the space is gone. `linkId` and `scope` are null if the capability is wrong or revoked. */
interface ClaimResult {
  version: number | null
  latestRevision: number | null
  linkId: string | null
  scope: Scope | null
}

/** Checks many claims in one round trip, and answers in their order. */
export function checkClaims(sql: Sql, claims: readonly Claim[], now: Date): Promise<ClaimResult[]> {
  return sql<ClaimResult[]>`
    select space.version, space.latest_revision, link.id as link_id, link.scope
    from unnest(${claims.map((claim) => claim.spaceId)}::uuid[], ${claims.map((claim) => claim.capabilityHash)}::text[])
      with ordinality as claim (space_id, capability_hash, position)
    left join lateral (
      select version, latest_revision from spaces
      where id = claim.space_id and least(retained_until, fixed_expires_at, 'infinity') > ${now}
      limit 1
    ) space on true
    left join lateral (
      select id, scope from links
      where space_id = claim.space_id and capability_hash = claim.capability_hash and revoked_at is null
      order by scope limit 1
    ) link on true
    order by claim.position`
}
