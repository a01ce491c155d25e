import type { Review, ThreadInFile } from '../../client/plans/review.ts'
import type { LabelledLink } from '../../protocol/plans/labelled-links.ts'
import type { DecryptedComment, ReadableComment } from '../../protocol/review/comment.ts'
import { quoteOf } from '../../protocol/review/threads.ts'
import { outcomeOf, type Verdict } from '../../protocol/review/verdicts.ts'
import { escaped, fenced, quoted } from '../markdown-text.ts'
import { oneLine } from '../terminal.ts'

const outcomes = { approve: 'approved', request_changes: 'changes requested' }
const whyNotCounted = {
  revoked: 'its link is revoked',
  superseded: 'superseded by a later verdict',
  stale: 'stale',
  other_content: 'stale',
}

/** The review as Markdown. What reviewers wrote is always quoted or fenced, so it cannot pass for our structure. */
export function reviewText(review: Review, fileNote: string | undefined): string {
  const { title, space, threads, verdicts, links } = review
  const outcome = outcomeOf(verdicts)
  const readable = threads.filter(({ first }) => first.payload)
  const section = (name: string, parts: string[]): string[] =>
    parts.length ? [`## ${name} (${parts.length})`, ...parts] : []
  const describe = (thread: ThreadInFile): string => threadText(thread, review)
  return [
    `# Review of "${oneLine(title)}"`,
    `Revision ${space.latestRevision}, ${space.frozenAt ? "frozen by the server's owner" : space.status}. Verdict: ${outcome ? outcomes[outcome] : 'none yet'}.${fileNote ? ` ${fileNote}` : ''}`,
    ...(threads.length + verdicts.length === 0 ? ['No comments yet.'] : ['Names are self-declared.']),
    ...section(
      'Verdicts',
      verdicts.map((verdict) => verdictText(verdict, links)),
    ),
    ...section('Open comments', readable.filter(({ first }) => !first.resolved).map(describe)),
    ...section('Resolved comments', readable.filter(({ first }) => first.resolved).map(describe)),
    ...section('Unreadable comments', threads.filter(({ first }) => !first.payload).map(describe)),
  ].join('\n\n')
}

function verdictText({ comment, decision, revision, reason }: Verdict, links: LabelledLink[]): string {
  const verb = decision === 'approve' ? 'approved' : 'requested changes on'
  const line = `${authorOf(comment, links)} ${verb} revision ${revision}${reason ? ` (${whyNotCounted[reason]}: it does not count)` : ''}.`
  if (!comment.text) return line
  return `${line}${comment.resolved ? ' The note is resolved.' : ''}\n\n${quoted(comment.text)}`
}

function threadText(thread: ThreadInFile, { space, links }: Review): string {
  const { first, replies, lines, placement, currentText } = thread
  const range = lines && (lines[0] === lines[1] ? `Line ${lines[0]}` : `Lines ${lines[0]}-${lines[1]}`)
  const where = range ?? (placement.kind === 'outdated' ? 'Outdated: its text was not found' : 'Whole Plan')
  const facts = [
    first.payload ? where : 'Unreadable',
    first.resolved ? 'resolved' : 'open',
    thread.revision < space.latestRevision && `from revision ${thread.revision}`,
    `id ${oneLine(first.id)}`,
  ]
  const quote = quoteOf(thread)
  const parts = [
    `### ${facts.filter(Boolean).join(' · ')}`,
    quote && `On the text:\n\n${fenced(quote)}`,
    currentText && `which now reads:\n\n${fenced(currentText)}`,
    first.payload
      ? commentText(first, first.payload.replyTo ? 'replied to a deleted comment' : 'wrote', links)
      : first.reason,
    ...replies.map((reply) =>
      commentText(reply, reply.payload.stillOpen ? 'says that this is still open' : 'replied', links),
    ),
  ]
  return parts.filter(Boolean).join('\n\n')
}

export function commentText(comment: ReadableComment, verb: string, links: LabelledLink[]): string {
  const { suggestion } = comment.payload
  const parts = [
    `${authorOf(comment, links)} ${verb} (${oneLine(comment.createdAt)}${comment.editedAt ? ', edited' : ''}):`,
    comment.text && quoted(comment.text),
    suggestion &&
      (suggestion.replacement
        ? `Suggested replacement:\n\n${fenced(suggestion.replacement)}`
        : 'Suggestion: delete that text.'),
  ]
  return parts.filter(Boolean).join('\n\n')
}

/** Anyone can give any name, so the link that a comment came through stands beside it. */
function authorOf({ payload, linkId }: ReadableComment, links: LabelledLink[]): string {
  const link = links.find(({ id }) => id === linkId)
  const via = link ? ` (via ${escaped(link.label)}${link.revokedAt ? ', revoked' : ''})` : ''
  return `**${escaped(payload.displayName)}**${via}`
}

export function commentJson(comment: DecryptedComment, links: LabelledLink[]): object {
  const link = links.find(({ id }) => id === comment.linkId)
  const common = { id: comment.id, link: link && { id: link.id, label: link.label, revoked: Boolean(link.revokedAt) } }
  if (!comment.payload) return { ...common, unreadable: comment.reason }
  const { payload, text, createdAt, editedAt } = comment
  return {
    ...common,
    author: payload.displayName,
    body: text,
    suggestion: payload.suggestion?.replacement,
    stillOpen: payload.stillOpen,
    createdAt,
    editedAt,
  }
}

/** The review for `--json`. */
export function reviewJson({ space, title, threads, verdicts, links }: Review): object {
  return {
    spaceId: space.spaceId,
    title,
    status: space.status,
    frozenAt: space.frozenAt,
    revision: space.latestRevision,
    verdict: outcomeOf(verdicts) ?? null,
    verdicts: verdicts.map(({ comment, ...verdict }) => ({
      ...commentJson(comment, links),
      ...verdict,
      resolved: comment.resolved,
    })),
    comments: threads.map((thread) => ({
      ...commentJson(thread.first, links),
      resolved: thread.first.resolved,
      revision: thread.revision,
      quote: quoteOf(thread) || undefined,
      currentText: thread.currentText,
      line: thread.lines?.[0],
      endLine: thread.lines?.[1],
      outdated: thread.placement.kind === 'outdated',
      replies: thread.replies.map((reply) => commentJson(reply, links)),
    })),
  }
}
