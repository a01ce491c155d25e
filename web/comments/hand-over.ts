// wld pulls only the latest revision. A reply there makes the server list the whole thread with it.
import { hasCode } from '../../protocol/errors.ts'
import { encryptComment } from '../../protocol/review/comment.ts'
import { aboutSelection, aboutThread, composeComment, type Subject } from '../../protocol/review/compose.ts'
import { Placer } from '../../protocol/review/placer.ts'
import { sourceOf } from '../../protocol/review/source-map.ts'
import { quoteOf, type Thread } from '../../protocol/review/threads.ts'
import { Revisions } from '../review/revisions.ts'
import type { Visit } from '../space/visit.tsx'

/** Says in each thread that it is still open, and where its words stand in the latest revision. */
export async function handOver({ space, identity }: Visit, threads: Thread[]): Promise<void> {
  const { client, cipher } = space
  const { latestRevision } = space.summary
  const revisions = new Revisions(client, cipher)
  const { document } = await revisions.get(latestRevision)
  const placer = new Placer(document)
  const placeOf = async (thread: Thread): Promise<Partial<Subject>> => {
    if (!quoteOf(thread)) return {}
    const origin = await revisions.get(thread.revision).catch((error) => {
      if (!hasCode(error, 'wrong_key', 'not_a_plan')) throw error
    })
    const placement = placer.place(thread, origin?.document)
    if (placement.kind !== 'placed') return { nowAt: 'outdated' }
    const { file, lines } = sourceOf(document, placement.span)
    const nowAt = { line: lines[0], file: file.path || undefined }
    return { ...aboutSelection(document, latestRevision, placement.span), nowAt }
  }
  for (const thread of threads) {
    if (!thread.first.payload) continue
    const subject: Subject = { ...aboutThread(thread.first), ...(await placeOf(thread)), stillOpen: true }
    const displayName = identity.name.trim() || 'A reviewer'
    const payload = composeComment(subject, { displayName, text: '', latestRevision, now: new Date() })
    const request = { ...(await encryptComment(cipher, payload)), authorSecret: identity.secret }
    await client.addComment({ ...request, requestId: requestIdOf(thread, latestRevision) }).catch((error) => {
      // That reply has been deleted since, or the review is closed.
      if (!hasCode(error, 'conflict')) throw error
      return client.addComment(request)
    })
  }
}

/** The same in every browser, so that the server keeps one reply even if two reviewers act at once. */
function requestIdOf({ first }: Thread, revision: number): string {
  return revision.toString(16).padStart(8, '0') + first.id.slice(8)
}
