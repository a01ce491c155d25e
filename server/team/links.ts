import { randomUUID } from 'node:crypto'
import type { Transaction } from '../../db/connection.ts'
import { addLink, deleteExpiredLinks, findLink, type LinkRow, takeLink } from '../../db/team/links.ts'
import { deleteIfUnused, lockPerson, type PersonRow } from '../../db/team/people.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { IssuedLink } from '../../protocol/team/console.ts'
import { formatOneTimeLink, type LinkPurpose, lifetimesMs } from '../../protocol/team/links.ts'
import { hasRole } from '../../protocol/team/roles.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { changeRole, reinstate } from './membership.ts'
import { findOrAddPerson } from './people.ts'
import { idInToken, signToken } from './tokens.ts'

interface LinkRequest {
  grants: LinkRow['grants']
  personName?: string | undefined
  /** The id of the Person who asks, if the sign-in has one. */
  madeBy?: string | undefined
}

export interface TakenLink {
  grants: LinkRow['grants']
  /** The person whom the link was made for. Their row is locked. */
  person: PersonRow | undefined
}

export async function issueLink(store: Store, server: string, request: LinkRequest): Promise<IssuedLink> {
  const { grants, personName, madeBy = null } = request
  const purpose = grants === 'device' ? 'invite' : 'login'
  const id = randomUUID()
  const createdAt = store.now()
  const expiresAt = new Date(createdAt.getTime() + lifetimesMs[purpose])
  await deleteExpiredLinks(store.sql, createdAt)
  const person = await store.sql.begin(async (tx) => {
    let person = personName ? await findOrAddPerson(tx, personName, createdAt) : undefined
    if (person && (grants === 'owner' || grants === 'viewer') && !hasRole(person.role, grants)) {
      person = await changeRole(tx, store, person, grants)
    }
    await audit(tx, store, grants === 'device' ? 'invited' : 'sign_in_link_made', describeLink(grants, personName))
    await addLink(tx, { id, grants, personId: person?.id ?? null, madeBy, createdAt, expiresAt })
    return person
  })
  const token = await signToken(store, purpose, id, expiresAt)
  return {
    url: formatOneTimeLink({ server, purpose, token }),
    expiresAt: expiresAt.toISOString(),
    isForRemovedPerson: Boolean(person?.removedAt),
    personsRole: person?.role ?? null,
  }
}

function describeLink(grants: LinkRow['grants'], personName: string | undefined): string {
  if (grants === 'device') return `for a laptop of ${personName ?? 'a new person'}`
  return grants === 'person' ? `for ${personName}` : `for ${personName ?? 'anyone'}, as ${grants}`
}

/** Locks the person before their link, as a removal does. Returns undefined if the link is not open. */
async function take(tx: Transaction, id: string, now: Date): Promise<TakenLink | undefined> {
  const personId = (await findLink(tx, id, now))?.personId
  const person = personId ? await lockPerson(tx, personId) : undefined
  const link = await takeLink(tx, id, now)
  return link && { grants: link.grants, person }
}

/** Also deletes a person whom only this link added. Returns false if the link is used, expired or unknown. */
export function withdrawLink(store: Store, id: string): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const link = await take(tx, id, store.now())
    if (!link) return false
    if (link.person) await deleteIfUnused(tx, link.person.id)
    await audit(tx, store, 'link_withdrawn', describeLink(link.grants, link.person?.name))
    return true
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
  grant: (tx: Transaction, link: TakenLink) => Promise<T>,
): Promise<T> {
  const refusal = new Refusal('unauthorized', refusals[purpose])
  const id = await idInToken(store, purpose, token)
  if (!id) throw refusal
  return store.sql.begin(async (tx) => {
    const link = await take(tx, id, store.now())
    if (!link) throw refusal
    // A removal deletes the person's links, so an owner made this one afterwards to bring them back.
    if (link.person?.removedAt) await reinstate(tx, store, link.person.id)
    return grant(tx, link)
  }) as Promise<T>
}
