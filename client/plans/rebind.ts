import { Failure, hasCode } from '../../protocol/errors.ts'
import type { PlanLink } from '../../protocol/plans/link.ts'
import { type Binding, linkOf, madeLinksOf } from '../bindings.ts'
import type { ClientContext } from '../context.ts'
import { canonicalPath } from '../read-file.ts'
import { currentRecord, type Target } from '../target.ts'
import type { RevisionMark } from './revisions.ts'

/** Returns the file's binding to the target's space, if any. A binding to another space is refused, to keep its keys. */
export async function knownBinding(
  context: ClientContext,
  { link }: Target,
  path: string,
): Promise<Binding | undefined> {
  const record = await currentRecord(context, path)
  if (!record || (record.state === 'shared' && isOfSpace(link, record))) return record
  throw new Failure(
    'already_shared',
    `${path} is shared as another Plan, or at another address. Unshare it first, or use another file.`,
  )
}

/**
 * Any reviewer can make up a link with the same id and key on a server of their own, which must not be sent the
 * file's capabilities. So a new address counts only with a capability that the file already uses.
 */
function isOfSpace(link: PlanLink, binding: Binding): boolean {
  const isVouchedFor = link.server === binding.server || link.capability === linkOf(binding).capability
  return link.spaceId === binding.spaceId && link.key === binding.key && isVouchedFor
}

/** Makes the binding of a file to the target's space. It keeps the secrets of the file's `known` binding. */
export async function newBinding(
  context: ClientContext,
  target: Target,
  known: Binding | undefined,
  path: string,
  base: RevisionMark & Pick<Binding, 'pendingPush'>,
): Promise<Binding> {
  const { server, spaceId, key } = target.link
  const secrets = target.binding ? { ...known, ...target.binding } : await secretsOf(target, known)
  // Links are filed by their server's address, so those from an earlier address move into the binding.
  const madeLinks = known && known.server !== server ? await madeLinksOf(context, known) : secrets.madeLinks
  const file = await canonicalPath(path)
  const { revision, contentHash, pendingPush } = base
  return {
    ...secrets,
    paths: undefined,
    folder: undefined,
    format: 1,
    state: 'shared',
    file,
    server,
    spaceId,
    key,
    madeLinks,
    revision,
    contentHash,
    pendingPush,
  }
}

/** Adds a link's capability to a binding. A reviewer link never replaces a maintainer link that the file has. */
async function secretsOf({ client, link }: Target, known: Binding | undefined): Promise<Partial<Binding>> {
  const scope = await client.links().then(
    ({ links, linkId }) => links.find(({ id }) => id === linkId)?.scope,
    // RunWield's own server does not tell a link's scope. It refuses the push of a reviewer link when that comes.
    (error) => (hasCode(error, 'not_found', 'not_a_plan_server') ? undefined : Promise.reject(error)),
  )
  if (scope !== 'maintainer' && known?.maintainerCapability) return known
  return {
    ...known,
    [scope && scope !== 'maintainer' ? 'reviewerCapability' : 'maintainerCapability']: link.capability,
  }
}
