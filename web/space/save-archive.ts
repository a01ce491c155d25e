import { archiveReview } from '../../protocol/review/archive.ts'
import type { OpenSpace } from './open-space.ts'

export async function saveArchive(space: OpenSpace): Promise<void> {
  await space.sync()
  const { summary, comments, links } = space
  const text = await archiveReview(space, { space: summary, comments: [...comments.values()], links })
  const href = URL.createObjectURL(new Blob([text], { type: 'text/markdown' }))
  Object.assign(document.createElement('a'), { href, download: `review-${summary.spaceId.slice(0, 8)}.md` }).click()
}
