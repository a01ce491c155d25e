import { fetchDiscussion } from '../../client/discussion.ts'
import { listLinks } from '../../client/links.ts'
import { shortLine } from '../../client/session/short-line.ts'
import type { Target } from '../../client/target.ts'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { escaped, fenced } from '../../protocol/markdown-text.ts'
import type { LabelledLink } from '../../protocol/plans/labelled-links.ts'
import { formatLink } from '../../protocol/plans/link.ts'
import { commentText } from '../../protocol/review/comment-text.ts'
import { buildThreads, quoteOf, type Thread } from '../../protocol/review/threads.ts'
import type { Item } from '../../protocol/session/model.ts'
import { type Manifest, openManifest, unpackItems } from '../../protocol/session/wire.ts'
import { clientContext } from '../client-context.ts'
import { commentJson } from '../plans/review-text.ts'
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
  const manifest = await openManifest(target.cipher, payloadCiphertext)
  const { header } = manifest
  const { comments: all, links } = await fetchDiscussion(target)
  const threads = buildThreads(all)
  const items = await findItems(target, manifest, new Set(threads.flatMap((thread) => itemOf(thread) ?? [])))
  const readerUrl = await readerUrlOf(target)
  const urlFor = (thread: Thread): string | undefined => {
    const item = items.get(itemOf(thread) ?? '')
    return item && readerUrl && `${readerUrl}&item=${item.id}`
  }
  const text = [
    `# Comments on the Session "${escaped(header.name)}"`,
    threads.length ? 'Names are self-declared.' : 'No comments yet.',
    ...threads.flatMap((thread) => threadBlocks(thread, links, items.get(itemOf(thread) ?? ''), urlFor(thread))),
  ]
  const comments = threads.map((thread) => ({
    ...commentJson(thread.first, links),
    resolved: thread.first.resolved,
    item: itemOf(thread),
    url: urlFor(thread),
    quote: quoteOf(thread) || undefined,
    replies: thread.replies.map((reply) => commentJson(reply, links)),
  }))
  return { text: text.join('\n\n'), json: { spaceId: target.link.spaceId, title: header.name, comments } }
}

function itemOf({ first }: Thread): string | undefined {
  return first.payload?.anchor?.blockId
}

/** The items with these ids. It stops downloading once it has them all. */
async function findItems({ client }: Target, manifest: Manifest, ids: Set<string>): Promise<Map<string, Item>> {
  const found = new Map<string, Item>()
  if (ids.size === 0) return found
  for await (const items of unpackItems(
    manifest,
    async (number) => (await client.revision(number)).payloadCiphertext,
  )) {
    for (const item of items) if (ids.has(item.id)) found.set(item.id, item)
    if (found.size === ids.size) break
  }
  return found
}

/** A reviewer link that works, if there is one here. A maintainer link is not printed: these words get passed on. */
async function readerUrlOf(target: Target): Promise<string | undefined> {
  try {
    return (await listLinks(clientContext(), target)).find(({ scope, url }) => scope === 'reviewer' && url)?.url
  } catch (error) {
    // Only a maintainer may list the links, so the one in hand is a reviewer's.
    if (hasCode(error, 'forbidden')) return formatLink(target.link, 'reviewer')
    throw error
  }
}

function describe(item: Item): string {
  const text = item.kind === 'tool' ? `${item.name} ${item.subject}` : item.kind === 'unknown' ? item.type : item.text
  return escaped(`${item.speaker}: ${shortLine(text, 60)}`)
}

function threadBlocks(thread: Thread, links: LabelledLink[], item?: Item, url?: string): string[] {
  const { first, replies } = thread
  const [id, quote] = [itemOf(thread), quoteOf(thread)]
  const title = id ? `Message ${escaped(id)}${item ? ` (${describe(item)})` : ''}` : 'Whole Session'
  return [
    `## ${title} · ${first.resolved ? 'resolved' : 'open'} · id ${escaped(first.id)}`,
    ...(url ? [url] : []),
    ...(quote ? [`On the text:\n\n${fenced(quote)}`] : []),
    first.payload ? commentText(first, 'wrote', links) : first.reason,
    ...replies.map((reply) => commentText(reply, 'replied', links)),
  ]
}
