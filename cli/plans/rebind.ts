import { Failure, hasCode } from '../../protocol/errors.ts'
import type { PlanLink } from '../../protocol/plans/link.ts'
import { type Binding, canonicalPath, findRecord, linkOf } from './bindings.ts'
import type { Target } from './target.ts'

/** The binding that a file already has to the target's space. One to another space holds keys, so it is kept. */
export async function knownBinding({ link }: Target, path: string): Promise<Binding | undefined> {
  const record = await findRecord(path)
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

/** Ties a file to the target's space, as of the revision that it agrees with. */
export async function newBinding(
  target: Target,
  known: Binding | undefined,
  path: string,
  { revision, contentHash }: Pick<Binding, 'revision' | 'contentHash'>,
): Promise<Binding> {
  const { server, spaceId, key } = target.link
  const secrets = target.binding ? { ...known, ...target.binding } : await secretsOf(target, known)
  const file = await canonicalPath(path)
  return { ...secrets, format: 1, state: 'shared', file, server, spaceId, key, revision, contentHash }
}

/** The link as a binding keeps it. A reviewer link never takes the place of what the file already has. */
async function secretsOf({ client, link }: Target, known: Binding | undefined): Promise<Partial<Binding>> {
  const scope = await client.links().then(
    ({ links, linkId }) => links.find(({ id }) => id === linkId)?.scope,
    // A stock Plan Server has no route that tells, and will refuse a push if it must.
    (error) => (hasCode(error, 'not_found', 'not_a_plan_server') ? undefined : Promise.reject(error)),
  )
  if (scope !== 'maintainer' && known?.maintainerCapability) return known
  return { ...known, [scope === 'reviewer' ? 'reviewerCapability' : 'maintainerCapability']: link.capability }
}
