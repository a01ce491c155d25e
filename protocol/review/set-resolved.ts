import type { SpaceClient } from '../plans/client.ts'
import type { Comment } from '../plans/replies.ts'
import type { Thread } from './threads.ts'

/** Resolves or reopens a thread. Its replies are marked too, because wld shows each comment's own state. */
export async function setThreadResolved(
  client: SpaceClient,
  { first, replies }: Pick<Thread, 'first' | 'replies'>,
  resolved: boolean,
): Promise<void> {
  const set = ({ id }: Comment): Promise<void> => client.setCommentState(id, resolved ? 'resolve' : 'reopen')
  await Promise.all(replies.filter((reply) => reply.resolved !== resolved).map(set))
  // The first comment goes last, so that a thread whose replies failed can be tried again.
  await set(first)
}
