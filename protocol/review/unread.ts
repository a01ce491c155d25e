import type { DecryptedComment } from './comment.ts'
import { isBareReminder, type Thread } from './threads.ts'

/** The comments of a thread that tell this author something: other people's, with words or a verdict. */
export function newsIn({ first, replies }: Thread, authorId: string): DecryptedComment[] {
  return [first, ...replies].filter((comment) => comment.authorId !== authorId && !isBareReminder(comment))
}

/** The time of the newest comment. The server's times rise within a space, so it marks how far someone has read. */
export function newestTime(comments: Iterable<DecryptedComment>): string {
  return [...comments].reduce((newest, { createdAt }) => (createdAt > newest ? createdAt : newest), '')
}
