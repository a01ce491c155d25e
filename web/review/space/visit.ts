import type { PlanLink } from '../../../protocol/plans/link.ts'
import { Drafts } from './drafts.ts'
import { Identity } from './identity.ts'
import { type OpenSpace, openSpace } from './open-space.ts'
import type { OpenRevision } from './revisions.ts'

/** One person's visit to one space. */
export interface Visit {
  space: OpenSpace
  identity: Identity
  drafts: Drafts
}

export async function beginVisit(link: PlanLink): Promise<[Visit, latest: OpenRevision]> {
  const opening = openSpace(link)
  const identity = new Identity(link.spaceId)
  const [space, latest] = await opening
  const drafts = new Drafts(link.spaceId, space.cipher)
  await drafts.restore()
  return [{ space, drafts, identity }, latest]
}
