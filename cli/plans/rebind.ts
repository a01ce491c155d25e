import { Failure, hasCode } from '../../protocol/errors.ts'
import { type Binding, canonicalPath, findRecord } from './bindings.ts'
import type { Target } from './target.ts'

/** The binding that a file already has to the target's space. One to another space holds keys, so it is kept. */
export async function knownBinding({ link }: Target, path: string): Promise<Binding | undefined> {
  const record = await findRecord(path)
  if (!record || (record.state === 'shared' && record.spaceId === link.spaceId)) return record
  throw new Failure('already_shared', `${path} is shared as another Plan. Unshare it first, or use another file.`)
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
