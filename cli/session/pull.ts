import { Failure } from '../../protocol/errors.ts'
import { buildThreads, quoteOf, type Thread } from '../../protocol/review/threads.ts'
import { openManifest } from '../../protocol/session/wire.ts'
import { escaped, fenced } from '../markdown-text.ts'
import { fetchComments } from '../plans/fetch-review.ts'
import { commentJson, commentText } from '../plans/review-text.ts'
import type { Target } from '../plans/target.ts'
import type { Output } from '../terminal.ts'

/** The comments on a Session. */
export async function pullSession(target: Target, options: { out?: string; wait?: boolean }): Promise<Output> {
  if (options.wait || options.out !== undefined) {
    throw new Failure(
      'is_session',
      'A Session has no verdict to wait for and no file to write. Pull it without --wait and --out for its comments.',
    )
  }
  const { revision, payloadCiphertext } = await target.client.latestRevision()
  const { header } = await openManifest(target.cipher, payloadCiphertext)
  const threads = buildThreads(await fetchComments(target, revision))
  const text = [
    `# Comments on the Session "${escaped(header.name)}"`,
    threads.length ? 'Names are self-declared.' : 'No comments yet.',
    ...threads.flatMap(threadBlocks),
  ]
  const comments = threads.map((thread) => ({
    ...(thread.first.payload ? commentJson(thread.first) : { id: thread.first.id, unreadable: thread.first.reason }),
    resolved: thread.first.resolved,
    item: itemOf(thread),
    quote: quoteOf(thread) || undefined,
    replies: thread.replies.map(commentJson),
  }))
  return { text: text.join('\n\n'), json: { spaceId: target.link.spaceId, title: header.name, comments } }
}

function itemOf({ first }: Thread): string | undefined {
  return first.payload?.anchor?.blockId
}

function threadBlocks(thread: Thread): string[] {
  const { first, replies } = thread
  const [item, quote] = [itemOf(thread), quoteOf(thread)]
  return [
    `## ${item ? `Message ${escaped(item)}` : 'Whole Session'} · ${first.resolved ? 'resolved' : 'open'}`,
    ...(quote ? [`On the text:\n\n${fenced(quote)}`] : []),
    first.payload ? commentText(first, 'wrote') : first.reason,
    ...replies.map((reply) => commentText(reply, 'replied')),
  ]
}
