import { mkdir, readFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { archiveMark, archiveReview } from '../../protocol/review/archive.ts'
import { writeAtomically } from '../atomic-file.ts'
import { fetchDiscussion } from '../discussion.ts'
import type { Target } from '../target.ts'

export async function fetchArchive(target: Target): Promise<{ text: string; revisions: number }> {
  if (target.link.isSession) {
    throw new Failure('is_session', 'A Session has no revisions or verdicts. "planhouse pull" prints its comments.')
  }
  const discussion = await fetchDiscussion(target)
  return { text: await archiveReview(target, discussion), revisions: discussion.space.latestRevision }
}

/** Replaces no file but an empty one, or an earlier archive of the same review. */
export async function writeArchive({ link }: Target, text: string, path: string): Promise<void> {
  const unwritable = (error: unknown): never => {
    throw new Failure('unwritable_file', `Cannot write ${path}: ${messageOf(error)}`)
  }
  const existing = await readFile(path, 'utf8').catch((error) => (hasCode(error, 'ENOENT') ? '' : unwritable(error)))
  if (existing.trim() && !existing.trimStart().startsWith(archiveMark(link.spaceId))) {
    throw new Failure('would_overwrite', `${path} exists, and is no archive of this review. Name another file.`)
  }
  await mkdir(dirname(path), { recursive: true }).catch(unwritable)
  await writeAtomically(path, text).catch(unwritable)
}
