// What the owner sees of Plan spaces, and can do to them, without a key.
import * as v from 'valibot'
import type { Scope } from '../plans/link.ts'
import type { Named } from '../usage/report.ts'
import type { AuditPage } from './audit.ts'
import type { Call, Done } from './calls.ts'
import { Id } from './names.ts'

/** All that the server knows of a Plan space. */
export interface SpaceOverview {
  id: string
  /** Who shared it, if a sign-in or a connected laptop did. */
  person: Named | null
  bytes: number
  revisions: number
  comments: number
  /** How many links are not revoked. */
  links: number
  createdAt: string
  updatedAt: string
  closedAt: string | null
  frozenAt: string | null
  expiresAt: string | null
}

/** A space that a person shared or pushed to, and so may hold a maintainer link of. */
export interface MaintainedSpace {
  id: string
  isSharer: boolean
  /** How many of its maintainer links are not revoked. */
  maintainerLinks: number
  updatedAt: string
  frozenAt: string | null
}

export const spacesPerPage = 50

export const SpacesQuery = v.object({
  /** `oldest` and `newest` go by the time of the last write. */
  order: v.optional(v.picklist(['largest', 'oldest', 'newest'], 'must be largest, oldest or newest'), 'largest'),
  page: v.optional(v.pipe(v.string(), v.regex(/^[1-9]\d{0,6}$/, 'counts from 1'), v.transform(Number)), '1'),
  only: v.optional(v.literal('frozen', 'must be frozen')),
  id: v.optional(Id),
})
export type SpacesQuery = v.InferOutput<typeof SpacesQuery>

export interface SpacesOverview {
  /** `count`, `bytes` and `maxBytes` describe all spaces, whatever the query. */
  count: number
  bytes: number
  maxBytes: number
  /** How many spaces the query selects. `spaces` is one page of them. */
  matching: number
  spaces: SpaceOverview[]
}

/** A link's label is encrypted, so the owner tells links apart by these facts. */
export interface LinkOverview {
  id: string
  scope: Scope
  /** Whether this is one of the two links that the space was shared with. */
  isOriginal: boolean
  comments: number
  createdAt: string
  revokedAt: string | null
}

export const LinksRevocation = v.object({
  /** `all` also covers a link that is being made at this moment. */
  linkIds: v.union([v.literal('all'), v.array(Id)], 'must be "all" or a list of ids'),
})

/** The routes of the console for spaces and the audit list. Only owners may call them. */
export interface OversightApi {
  /** Takes a `SpacesQuery` as its query. */
  'GET /spaces': Call<SpacesOverview>
  'GET /people/:id/spaces': Call<{ spaces: MaintainedSpace[] }>
  'GET /spaces/:id/links': Call<{ links: LinkOverview[] }>
  'POST /spaces/:id/freeze': Call<Done>
  'POST /spaces/:id/unfreeze': Call<Done>
  'POST /spaces/:id/revoke-links': Call<{ revoked: number }, typeof LinksRevocation>
  'POST /spaces/:id/delete': Call<Done>
  /** Takes `topic` (an `AuditTopic`) and `before` (an entry's id) as its query. */
  'GET /audit': Call<AuditPage>
}

/** The id in a link to a space, or an id alone. A link's key is never looked at. */
export function spaceIdIn(text: string): string | undefined {
  const beforeSecrets = text.trim().split(/[#?]|%23/, 1)[0] ?? ''
  return /(?:^|\/)([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\/?$/i.exec(beforeSecrets)?.[1]?.toLowerCase()
}

export const freezeMeaning =
  'Its links can still read it, but none can change it, delete it or make links, and retention leaves it alone.'

export const revocationLimits = 'This cannot be undone, and what a holder has already read or pulled stays with them.'

export const maintainerRevocationLimits =
  "That ends everyone's maintainer links to them, for good, so they take no more revisions."

export const lastLinkWarning = 'With no link left, nobody can open this Plan again. Pull it first if you need it.'
