import { addLabelledLink } from '../../protocol/plans/labelled-links.ts'
import { formatLink } from '../../protocol/plans/link.ts'
import { recall, remember } from '../ui/storage.ts'
import type { OpenSpace } from './open-space.ts'

/**
 * A link that is safe to pass on. The server holds only hashes, so a maintainer's page cannot learn the first
 * reviewer link: it makes one of its own, and keeps it for the next time.
 */
export async function reviewerLink(space: OpenSpace): Promise<string> {
  if (!space.isMaintainer) return formatLink(space.link, 'reviewer')
  const key = `link:${space.link.spaceId}`
  type Made = Awaited<ReturnType<typeof addLabelledLink>>
  let made = (await space.cipher.decrypt(recall(key) ?? '').catch(() => undefined)) as Made | undefined
  if (!space.links.some(({ id, scope, revokedAt }) => id === made?.id && scope === 'reviewer' && !revokedAt)) {
    made = await space.change((client) => addLabelledLink(client, space.cipher, 'Shared link', 'reviewer'))
    remember(key, await space.cipher.encrypt(made))
  }
  return formatLink({ ...space.link, capability: made?.capability ?? '' }, 'reviewer')
}
