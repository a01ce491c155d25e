import { randomId } from '../../protocol/encryption.ts'
import type { Comment } from '../../protocol/plans/replies.ts'
import { composeComment } from '../../protocol/review/compose.ts'
import type { Thread } from '../../protocol/review/threads.ts'
import type { Draft } from './drafts.ts'
import type { OpenSpace } from './open-space.ts'
import type { Visit } from './visit.tsx'

/** Posts on the latest revision, whichever was being read. The draft goes only once the server has the comment. */
export async function post({ space, identity, drafts }: Visit, draft: Draft): Promise<string> {
  const edited = draft.editOf ? space.comments.get(draft.editOf) : undefined
  const payload = composeComment(draft.subject, {
    displayName: identity.name,
    text: draft.text,
    latestRevision: edited?.revision ?? space.summary.latestRevision,
    now: new Date(),
  })
  const request = { ciphertext: await space.cipher.encrypt(payload), authorSecret: identity.secret }
  await drafts.update(draft, { requestId: draft.requestId ?? randomId() })
  const id = await space.change(async (client) => {
    if (draft.editOf) return client.editComment(draft.editOf, request).then(() => draft.editOf)
    const stored = await client.addComment({ ...request, requestId: draft.requestId })
    // An earlier try had arrived after all, and the text may have changed since.
    if (await saysSomethingElse(space, stored, request.ciphertext, payload.body))
      await client.editComment(stored.id, request)
    const thread = space.threads.find(({ id }) => id === draft.threadId)
    if (thread?.first.resolved) await setResolved(space, thread, false)
    return stored.id
  })
  drafts.remove(draft)
  return draft.threadId ?? id ?? ''
}

async function saysSomethingElse(space: OpenSpace, stored: Comment, sent: string, body: string): Promise<boolean> {
  if (stored.ciphertext === sent) return false
  return ((await space.cipher.decrypt(stored.ciphertext)) as { body: string }).body !== body
}

/** Marks the replies too, because wld shows each comment's own state. */
export function setResolved(space: OpenSpace, { first, replies }: Thread, resolved: boolean): Promise<void> {
  return space.change(async (client) => {
    const set = ({ id }: Comment): Promise<void> => client.setCommentState(id, resolved ? 'resolve' : 'reopen')
    await Promise.all(replies.filter((reply) => reply.resolved !== resolved).map(set))
    // Last, so that a thread whose replies failed still offers the same button.
    await set(first)
  })
}
