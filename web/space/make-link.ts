import { hasCode } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { type PreparedLink, prepareLink, sharedLabel } from '../../protocol/plans/labelled-links.ts'
import { formatLink, type Scope } from '../../protocol/plans/link.ts'
import { remember } from '../ui/storage.ts'
import type { OpenSpace } from './open-space.ts'
import { recallDecrypted } from './recall-decrypted.ts'

interface MadeLink {
  id: string
  capability: string
}

/** Links that were asked for without a reply, for browsers whose storage is off. */
const unanswered = new Map<string, PreparedLink>()

/** Makes a link. The request is kept until it is answered, so that a second try, even after a reload, repeats it. */
export async function makeLink(space: OpenSpace, label: string, scope: Scope): Promise<MadeLink> {
  const key = `new-link:${digest(`${space.link.key} ${scope} ${label}`)}`
  const earlier = unanswered.get(key) ?? (await recallDecrypted<PreparedLink>(space.cipher, key))
  const prepared = earlier ?? (await prepareLink(space.cipher, label, scope))
  unanswered.set(key, prepared)
  remember(key, await space.cipher.encrypt(prepared))
  const link = await space
    .change((client) => client.addLink(prepared.request))
    .catch((error) => {
      // The link that the earlier try made has been revoked.
      if (!earlier || !hasCode(error, 'conflict')) throw error
    })
  unanswered.delete(key)
  remember(key)
  return link ? { id: link.id, capability: prepared.capability } : makeLink(space, label, scope)
}

/**
 * The server holds only hashes, so a maintainer's page cannot learn the first reviewer link. It makes one of its own,
 * and keeps that for the next time.
 */
export async function ownReviewerLink(space: OpenSpace): Promise<string> {
  const key = `link:${space.link.spaceId}`
  const kept = await recallDecrypted<MadeLink>(space.cipher, key)
  const isLive = space.links.some(({ id, scope, revokedAt }) => id === kept?.id && scope === 'reviewer' && !revokedAt)
  const made = kept && isLive ? kept : await makeLink(space, sharedLabel, 'reviewer')
  remember(key, await space.cipher.encrypt(made))
  return formatLink({ ...space.link, capability: made.capability }, 'reviewer')
}
