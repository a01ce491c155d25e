import { formatLink } from '../../protocol/plans/link.ts'
import { loadModule } from '../ui/transport.ts'
import type { OpenSpace } from './open-space.ts'

/** A link that is safe to pass on, even from a maintainer's page. */
export async function reviewerLink(space: OpenSpace): Promise<string> {
  if (!space.isMaintainer) return formatLink(space.link, 'reviewer')
  return (await loadModule(() => import('./make-link.ts'))).ownReviewerLink(space)
}
