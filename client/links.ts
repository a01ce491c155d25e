import { Failure } from '../protocol/errors.ts'
import { addLabelledLink, decryptLinks, type LabelledLink } from '../protocol/plans/labelled-links.ts'
import { formatLink, type Scope } from '../protocol/plans/link.ts'
import { madeLinksOf, saveMadeLink } from './bindings.ts'
import type { ClientContext } from './context.ts'
import { onPlanhouse, type Target } from './target.ts'

export interface ListedLink extends LabelledLink {
  /** Set if the link works and this laptop knows its capability. */
  url?: string
}

export async function listLinks(context: ClientContext, target: Target): Promise<ListedLink[]> {
  const { client, cipher, link, binding } = target
  const { links, linkId } = await onPlanhouse(target, client.links())
  const capabilities = new Map(Object.entries(binding ? await madeLinksOf(context, binding) : {}))
  capabilities.set(linkId, link.capability)
  // The server lists the first reviewer link first, and a file that was shared from here has its capability.
  if (binding?.sharedHere && binding.reviewerCapability && links[0]) {
    capabilities.set(links[0].id, binding.reviewerCapability)
  }
  return (await decryptLinks(cipher, links)).map((entry) => {
    const capability = entry.revokedAt ? undefined : capabilities.get(entry.id)
    return { ...entry, url: capability && formatLink({ ...link, capability }, entry.scope) }
  })
}

/** `isSaved` tells whether `listLinks` can show the new link again. */
export async function addLink(
  context: ClientContext,
  target: Target,
  label: string,
  scope: Scope,
): Promise<{ id: string; url: string; isSaved: boolean }> {
  const { client, cipher, link, binding } = target
  // With a wrong key in the link, the new link would open nothing.
  await cipher.decrypt((await onPlanhouse(target, client.latestRevision())).payloadCiphertext)
  const { id, capability } = await addLabelledLink(client, cipher, label, scope)
  const added = { id, url: formatLink({ ...link, capability }, scope) }
  if (!binding) return { ...added, isSaved: false }
  // The link already works, so it is returned even if the home folder cannot be written.
  return saveMadeLink(context, binding, id, capability).then(
    () => ({ ...added, isSaved: true }),
    () => ({ ...added, isSaved: false }),
  )
}

/** Revokes the one link that has this label, or whose id starts with these eight or more characters. */
export async function revokeLink(context: ClientContext, target: Target, name: string): Promise<LabelledLink> {
  const plain = (text: string): string => text.replace(/\s+/g, ' ').trim().toLowerCase()
  const wanted = plain(name)
  const named = (await listLinks(context, target)).filter(
    ({ id, label }) => plain(label) === wanted || (wanted.length >= 8 && id.startsWith(wanted)),
  )
  const active = named.filter(({ revokedAt }) => !revokedAt)
  const match = active[0] ?? named[0]
  if (!match) throw new Failure('no_such_link', `No link has the label or id "${name}". List them without --revoke.`)
  if (active.length > 1) {
    throw new Failure('ambiguous_link', `${active.length} links are labelled "${name}". Give the id of one.`)
  }
  await target.client.revokeLink(match.id)
  return match
}
