import { nameOfPerson } from '../../db/audit/labels.ts'
import type { Transaction } from '../../db/connection.ts'
import { addLink, type LinkRow, takeLink } from '../../db/team/links.ts'
import { findOrAddPerson } from '../../db/team/people.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { IssuedLink } from '../../protocol/team/console.ts'
import { formatOneTimeLink, type LinkPurpose, lifetimesMs } from '../../protocol/team/links.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { idInToken, signToken } from './tokens.ts'

interface LinkRequest {
  grants: LinkRow['grants']
  personName?: string | undefined
  /** The id of the Person who asks, if the sign-in has one. */
  madeBy?: string | undefined
}

export async function issueLink(store: Store, server: string, request: LinkRequest): Promise<IssuedLink> {
  const { grants, personName, madeBy = null } = request
  const purpose = grants === 'device' ? 'invite' : 'login'
  const createdAt = store.now()
  const expiresAt = new Date(createdAt.getTime() + lifetimesMs[purpose])
  const id = await store.sql.begin(async (tx) => {
    const personId = personName ? (await findOrAddPerson(tx, personName, createdAt)).id : null
    await audit(tx, store, grants === 'device' ? 'invited' : 'sign_in_link_made', describeLink(grants, personName))
    return addLink(tx, { grants, personId, madeBy, createdAt, expiresAt })
  })
  const token = await signToken(store, purpose, id, expiresAt)
  return { url: formatOneTimeLink({ server, purpose, token }), expiresAt: expiresAt.toISOString() }
}

function describeLink(grants: LinkRow['grants'], personName: string | undefined): string {
  if (grants === 'device') return `for a laptop of ${personName ?? 'a new person'}`
  return `for ${personName ?? 'anyone'}, as ${grants}`
}

/** False if the link is used, expired or unknown. */
export function withdrawLink(store: Store, id: string): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const link = await takeLink(tx, id, store.now())
    if (link) await audit(tx, store, 'link_withdrawn', describeLink(link.grants, await nameOfPerson(tx, link.personId)))
    return link !== undefined
  })
}

const refusals: Record<LinkPurpose, string> = {
  invite: 'This invite is used, expired or withdrawn. Ask the owner for a new one: "planhouse invite" makes it.',
  login: 'This sign-in link is used, expired or withdrawn. Ask the owner for a new one: "planhouse login" makes it.',
}

/** The link is used up only if `grant` succeeds. */
export async function redeemLink<T>(
  store: Store,
  purpose: LinkPurpose,
  token: string,
  grant: (tx: Transaction, link: LinkRow) => Promise<T>,
): Promise<T> {
  const refusal = new Refusal('unauthorized', refusals[purpose])
  const id = await idInToken(store, purpose, token)
  if (!id) throw refusal
  return store.sql.begin(async (tx) => {
    const link = await takeLink(tx, id, store.now())
    if (!link) throw refusal
    return grant(tx, link)
  }) as Promise<T>
}
