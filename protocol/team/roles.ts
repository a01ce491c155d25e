import * as v from 'valibot'

/** The roles, from the least rights to the most. */
export const roles = ['member', 'viewer', 'owner'] as const

export const Role = v.picklist(roles, 'must be "member", "viewer" or "owner"')
export type Role = v.InferOutput<typeof Role>

/** A sign-in that is nobody's cannot be a member's, because a member sees only their own usage. */
export type TeamRole = Exclude<Role, 'member'>

export const roleDescriptions: Record<Role, string> = {
  member: 'Sees their own usage, and connects their own laptops.',
  viewer: "Sees the whole team's usage, and changes nothing.",
  owner: 'Can also invite, revoke, clear and delete.',
}

export function hasRole(held: Role, needed: Role): boolean {
  return roles.indexOf(held) >= roles.indexOf(needed)
}

/** A sign-in has its person's role, up to the limit that its link set. One that is nobody's has just that limit. */
export function effectiveRole(personsRole: Role | null, limit: TeamRole | null): Role {
  if (personsRole && limit) return hasRole(personsRole, limit) ? limit : personsRole
  return personsRole ?? limit ?? 'member'
}
