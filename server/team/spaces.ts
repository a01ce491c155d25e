// What an owner can do to a space without its key, from the console or the command line.

import type { Transaction } from '../../db/connection.ts'
import { recordDecision } from '../../db/decisions.ts'
import { listLinks, markLinksRevoked } from '../../db/plans/links.ts'
import { deleteSpaces, lockSpaces, raiseVersions, type SpaceRow } from '../../db/plans/spaces.ts'
import { saveFreeze, spacesOfPerson } from '../../db/team/spaces.ts'
import { counted } from '../../protocol/counted.ts'
import { hasCode, Refusal } from '../../protocol/errors.ts'
import { type Scope, scopes } from '../../protocol/plans/link.ts'
import type { PersonRemoval } from '../../protocol/team/console.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { hasExpired } from '../plans/space-rules.ts'

export const noSuchSpace = (): Refusal =>
  new Refusal('not_found', 'This server has no such space. It may have been deleted, or have expired.')

/** Takes the same lock as writes through a link, so that no such write can slip past the owner's change. */
function edit<T>({ sql, now }: Store, id: string, work: (tx: Transaction, space: SpaceRow) => Promise<T>): Promise<T> {
  return sql.begin('isolation level read committed', async (tx) => {
    const [space] = await lockSpaces(tx, [id])
    if (!space || hasExpired(space, now())) throw noSuchSpace()
    return work(tx, space)
  }) as Promise<T>
}

/**
 * Freezing takes the retention term away, and the server's hourly sweep gives an unfrozen space a whole new one.
 * An expiry that the sharer chose stays, because they were promised it. Returns false if nothing changed.
 */
export function setFrozen(store: Store, id: string, isFrozen: boolean): Promise<boolean> {
  return edit(store, id, async (tx, space) => {
    if (isFrozen === (space.frozenAt !== null)) return false
    const changed = { ...space, frozenAt: isFrozen ? store.now() : null, retainedUntil: null }
    await saveFreeze(tx, changed)
    await raiseVersions(tx, [changed])
    const kind = isFrozen ? 'space_frozen' : 'space_unfrozen'
    await recordDecision(tx, store.now(), { kind, subject: space.id })
    await audit(tx, store, kind, space.id)
    return true
  })
}

/** Selects links by id or by scope. With neither, it selects every link. */
interface LinkSelection {
  linkIds?: string[] | undefined
  scope?: Scope | undefined
}

export function isSelectedBy({ linkIds, scope }: LinkSelection): (link: { id: string; scope: Scope }) => boolean {
  const wanted = linkIds && new Set(linkIds.map((id) => id.toLowerCase()))
  return (link) => (wanted?.has(link.id) ?? true) && link.scope === (scope ?? link.scope)
}

/** Unlike a maintainer, the owner may revoke the last maintainer link. Returns how many links were live. */
export function revokeLinks(store: Store, id: string, selection: LinkSelection): Promise<number> {
  return edit(store, id, async (tx, space) => {
    const chosen = (await listLinks(tx, space.id)).filter(isSelectedBy(selection))
    if (chosen.length < new Set(selection.linkIds).size) throw new Refusal('not_found', 'That space has no such link.')
    const live = chosen.filter((link) => !link.revokedAt)
    if (live.length === 0) return 0
    const liveIds = live.map((link) => link.id)
    await markLinksRevoked(tx, liveIds, store.now())
    await raiseVersions(tx, [space])
    const which = scopes.toReversed().flatMap((scope) => {
      const count = live.filter((link) => link.scope === scope).length
      return count > 0 ? [counted(count, `${scope} link`)] : []
    })
    await audit(tx, store, 'space_links_revoked', `${space.id}: ${which.join(' and ')}`)
    return live.length
  })
}

/** Freezes the spaces that a person shared or pushed to, or revokes their maintainer links, or both. */
export async function secureSpacesOf(
  store: Store,
  personId: string,
  choice: Omit<PersonRemoval, 'keepHistory'>,
): Promise<void> {
  for (const { id } of await spacesOfPerson(store.sql, personId, store.now())) {
    try {
      if (choice.freezeSpaces) await setFrozen(store, id, true)
      if (choice.revokeLinks) await revokeLinks(store, id, { scope: 'maintainer' })
    } catch (error) {
      // A space that was deleted meanwhile must not leave the others open.
      if (!hasCode(error, 'not_found')) throw error
    }
  }
}

export function deleteSpace(store: Store, id: string): Promise<void> {
  return edit(store, id, async (tx, space) => {
    await audit(tx, store, 'space_deleted', space.id)
    await deleteSpaces(tx, [space.id], store.now())
  })
}
