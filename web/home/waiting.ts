import { counted } from '../../protocol/counted.ts'
import { createCipher } from '../../protocol/encryption.ts'
import { type Answered, fetchOverviews } from '../../protocol/plans/overview.ts'
import { decryptComment } from '../../protocol/review/comment.ts'
import { buildThreads, isLoneNote } from '../../protocol/review/threads.ts'
import { newsIn } from '../../protocol/review/unread.ts'
import { BrowserIdentity } from '../space/identity.ts'
import type { OpenedSpace } from '../ui/opened-list.ts'
import { send } from '../ui/transport.ts'

export interface Waiting {
  /** What has happened since the space was last on screen, a few words for each kind. */
  news: string[]
  /** Why its link opens nothing any more. */
  ending?: string
}

/** Asks the server once, and answers in the order of `spaces`. */
export async function fetchWaiting(server: string, spaces: OpenedSpace[]): Promise<Waiting[]> {
  const asked = spaces.map(({ link: { spaceId, capability }, known }) => ({ spaceId, capability, known }))
  const overviews = await fetchOverviews(send, server, { spaces: asked })
  return Promise.all(spaces.map((space, index) => waitingIn(space, overviews[index] as Answered)))
}

async function waitingIn({ link, known, readRevision, readUntil }: OpenedSpace, overview: Answered): Promise<Waiting> {
  if (overview.state === 'gone') return { news: [], ending: 'Deleted or expired' }
  if (overview.state === 'refused') return { news: [], ending: 'Link no longer works' }
  if (overview.state === 'sign_in_required') return { news: ['Sign in to see'] }
  const changed = overview.state === 'changed' ? overview : undefined
  const latest = changed?.space.latestRevision ?? known.revision
  const [cipher, { id }] = [await createCipher(link.key), new BrowserIdentity(link.spaceId)]
  const comments = await Promise.all((changed?.comments ?? []).map((comment) => decryptComment(cipher, comment)))
  const counts = { reply: 0, verdict: 0, comment: 0 }
  for (const thread of buildThreads(comments).filter((it) => !isLoneNote(it))) {
    const isJoined = [thread.first, ...thread.replies].some(({ authorId }) => authorId === id)
    for (const { createdAt, payload } of newsIn(thread, id)) {
      if (createdAt > readUntil) counts[payload?.verdict ? 'verdict' : isJoined ? 'reply' : 'comment']++
    }
  }
  const news = [
    latest > readRevision && 'New revision',
    counts.reply && counted(counts.reply, 'new reply', 'new replies'),
    counts.verdict && counted(counts.verdict, 'new verdict'),
    counts.comment && counted(counts.comment, 'new comment'),
  ]
  return { news: news.flatMap((words) => words || []) }
}
