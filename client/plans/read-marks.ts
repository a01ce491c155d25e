// How far this laptop has read each review. A mark holds no title, text or key.
import { join } from 'node:path'
import * as v from 'valibot'
import { secretHash } from '../../protocol/hashes.ts'
import type { PlanLink } from '../../protocol/plans/link.ts'
import type { DecryptedComment } from '../../protocol/review/comment.ts'
import { buildThreads } from '../../protocol/review/threads.ts'
import { newestTime, newsIn } from '../../protocol/review/unread.ts'
import { authorSecrets } from '../author.ts'
import type { ClientContext } from '../context.ts'
import type { FetchedDiscussion } from '../discussion.ts'
import { readState, readStates, statePath, writeState } from '../state-file.ts'
import type { Target } from '../target.ts'

const ReadMark = v.object({
  spaceId: v.string(),
  /** The server's time of the newest comment that was read. */
  readUntil: v.string(),
  /** Lets `list` find a Plan that wld has shared from outside that Plan's checkout. */
  wldFile: v.optional(v.string()),
})
export type ReadMark = v.InferOutput<typeof ReadMark>

type Comments = Pick<FetchedDiscussion, 'comments'>

const folderIn = (home: string): string => join(home, 'read')
const pathOf = (home: string, { spaceId }: PlanLink): string => statePath(folderIn(home), spaceId)
/** A damaged mark only makes comments unread again. */
const findMark = (home: string, link: PlanLink): Promise<ReadMark | undefined> =>
  readState(pathOf(home, link), ReadMark).catch(() => undefined)

export function readMarks({ home }: ClientContext): Promise<ReadMark[]> {
  return readStates(folderIn(home), ReadMark)
}

/** Notes that these comments have been shown. A review can be read where the home folder cannot be written. */
export async function markRead({ home }: ClientContext, target: Target, { comments }: Comments): Promise<void> {
  const { link } = target
  const old = await findMark(home, link)
  const [readUntil, wldFile] = [newestTime(comments), target.wldFile ?? old?.wldFile]
  if (readUntil <= (old?.readUntil ?? '') && wldFile === old?.wldFile) return
  await writeState(pathOf(home, link), { spaceId: link.spaceId, readUntil, wldFile }).catch(() => {})
}

/** Returns the function that picks other people's comments which had not been shown by now. */
export async function unreadOf(
  { home }: ClientContext,
  { link }: Target,
): Promise<(state: Comments) => DecryptedComment[]> {
  const readUntil = (await findMark(home, link))?.readUntil ?? ''
  const ownId = secretHash((await authorSecrets(home))(link))
  return ({ comments }) =>
    buildThreads(comments)
      .flatMap((thread) => newsIn(thread, ownId))
      .filter(({ createdAt }) => createdAt > readUntil)
}
