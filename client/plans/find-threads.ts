import { Failure } from '../../protocol/errors.ts'
import type { DecryptedComment } from '../../protocol/review/comment.ts'
import { buildThreads, type Thread } from '../../protocol/review/threads.ts'

/** The threads that these ids name, each once. An id is that of any comment in a thread, or a unique start of one. */
export function findThreads(comments: DecryptedComment[], ids: string[]): Thread[] {
  const threads = buildThreads(comments)
  const named = ids.map((id) => {
    const start = id.trim().toLowerCase()
    const isNamed = ({ id, first, replies }: Thread): boolean =>
      [{ id }, first, ...replies].some((comment) => comment.id.startsWith(start))
    const [thread, other] = start ? threads.filter(isNamed) : []
    if (!thread) throw new Failure('no_such_comment', `No comment has the id "${id}". "planhouse pull" prints the ids.`)
    if (other) throw new Failure('ambiguous_comment', `Several comments' ids start with "${id}". Give more of it.`)
    return thread
  })
  return [...new Set(named)]
}
