import { fetchDiscussion } from '../../client/discussion.ts'
import type { Target } from '../../client/target.ts'
import { Failure } from '../../protocol/errors.ts'
import type { LabelledLink } from '../../protocol/plans/labelled-links.ts'
import { buildThreads, quoteOf, type Thread } from '../../protocol/review/threads.ts'
import { openManifest } from '../../protocol/session/wire.ts'
import { escaped, fenced } from '../markdown-text.ts'
import { commentJson, commentText } from '../plans/review-text.ts'
import type { Output } from '../terminal.ts'

/** The comments on a Session. */
export async function pullSession(target: Target, options: { out?: string; wait?: boolean }): Promise<Output> {
  if (options.wait || options.out !== undefined) {
    throw new Failure(
      'is_session',
      'A Session has no verdict to wait for and no file to write. Pull it without --wait and --out for its comments.',
    )
  }
  const { payloadCiphertext } = await target.client.latestRevision()
  const { header } = await openManifest(target.cipher, payloadCiphertext)
  const { comments: all, links } = await fetchDiscussion(target)
  const threads = buildThreads(all)
  const text = [
    `# Comments on the Session "${escaped(header.name)}"`,
    threads.length ? 'Names are self-declared.' : 'No comments yet.',
    ...threads.flatMap((thread) => threadBlocks(thread, links)),
  ]
  const comments = threads.map((thread) => ({
    ...commentJson(thread.first, links),
    resolved: thread.first.resolved,
    item: itemOf(thread),
    quote: quoteOf(thread) || undefined,
    replies: thread.replies.map((reply) => commentJson(reply, links)),
  }))
  return { text: text.join('\n\n'), json: { spaceId: target.link.spaceId, title: header.name, comments } }
}

function itemOf({ first }: Thread): string | undefined {
  return first.payload?.anchor?.blockId
}

function threadBlocks(thread: Thread, links: LabelledLink[]): string[] {
  const { first, replies } = thread
  const [item, quote] = [itemOf(thread), quoteOf(thread)]
  return [
    `## ${item ? `Message ${escaped(item)}` : 'Whole Session'} · ${first.resolved ? 'resolved' : 'open'}`,
    ...(quote ? [`On the text:\n\n${fenced(quote)}`] : []),
    first.payload ? commentText(first, 'wrote', links) : first.reason,
    ...replies.map((reply) => commentText(reply, 'replied', links)),
  ]
}
