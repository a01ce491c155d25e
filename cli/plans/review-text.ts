import type { ReadableComment } from '../../protocol/review/comment.ts'
import { quoteOf } from '../../protocol/review/threads.ts'
import { outcomeOf, type Verdict } from '../../protocol/review/verdicts.ts'
import { escaped, fenced, quoted } from '../markdown-text.ts'
import { oneLine } from '../terminal.ts'
import type { PlacedThread, Review } from './fetch-review.ts'

const outcomes = { approve: 'approved', request_changes: 'changes requested' }

/** The review as Markdown. What reviewers wrote is always quoted or fenced, so it cannot pass for our structure. */
export function reviewText(review: Review, fileNote: string | undefined): string {
  const { payload, space, threads, verdicts } = review
  const outcome = outcomeOf(verdicts)
  const readable = threads.filter(({ first }) => first.payload)
  const section = (title: string, parts: string[]): string[] =>
    parts.length ? [`## ${title} (${parts.length})`, ...parts] : []
  const describe = (thread: PlacedThread): string => threadText(thread, space.latestRevision)
  return [
    `# Review of "${oneLine(payload.title)}"`,
    `Revision ${space.latestRevision}, ${space.frozenAt ? "frozen by the server's owner" : space.status}. Verdict: ${outcome ? outcomes[outcome] : 'none yet'}.${fileNote ? ` ${fileNote}` : ''}`,
    ...(threads.length + verdicts.length === 0 ? ['No comments yet.'] : ['Names are self-declared.']),
    ...section('Verdicts', verdicts.map(verdictText)),
    ...section('Open comments', readable.filter(({ first }) => !first.resolved).map(describe)),
    ...section('Resolved comments', readable.filter(({ first }) => first.resolved).map(describe)),
    ...section('Unreadable comments', threads.filter(({ first }) => !first.payload).map(describe)),
  ].join('\n\n')
}

function verdictText({ comment, decision, revision, counts }: Verdict): string {
  const verb = decision === 'approve' ? 'approved' : 'requested changes on'
  const line = `${nameOf(comment)} ${verb} revision ${revision}${counts ? '' : ' (stale: it does not count)'}.`
  return comment.text ? `${line}\n\n${quoted(comment.text)}` : line
}

function threadText(thread: PlacedThread, latestRevision: number): string {
  const { first, replies, lines, placement, currentText } = thread
  const range = lines && (lines[0] === lines[1] ? `Line ${lines[0]}` : `Lines ${lines[0]}-${lines[1]}`)
  const where = range ?? (placement.kind === 'outdated' ? 'Outdated: its text was not found' : 'Whole Plan')
  const facts = [
    first.payload ? where : 'Unreadable',
    first.resolved ? 'resolved' : 'open',
    thread.revision < latestRevision && `from revision ${thread.revision}`,
    `id ${oneLine(first.id)}`,
  ]
  const quote = quoteOf(thread)
  const parts = [
    `### ${facts.filter(Boolean).join(' · ')}`,
    quote && `On the text:\n\n${fenced(quote)}`,
    currentText && `which now reads:\n\n${fenced(currentText)}`,
    first.payload ? commentText(first, first.payload.replyTo ? 'replied to a deleted comment' : 'wrote') : first.reason,
    ...replies.map((reply) => commentText(reply, reply.payload.stillOpen ? 'says that this is still open' : 'replied')),
  ]
  return parts.filter(Boolean).join('\n\n')
}

export function commentText(comment: ReadableComment, verb: string): string {
  const { suggestion } = comment.payload
  const parts = [
    `${nameOf(comment)} ${verb} (${oneLine(comment.createdAt)}${comment.editedAt ? ', edited' : ''}):`,
    comment.text && quoted(comment.text),
    suggestion &&
      (suggestion.replacement
        ? `Suggested replacement:\n\n${fenced(suggestion.replacement)}`
        : 'Suggestion: delete that text.'),
  ]
  return parts.filter(Boolean).join('\n\n')
}

function nameOf({ payload }: ReadableComment): string {
  return `**${escaped(payload.displayName)}**`
}

export function commentJson({ id, payload, text, createdAt, editedAt }: ReadableComment): object {
  return {
    id,
    author: payload.displayName,
    body: text,
    suggestion: payload.suggestion?.replacement,
    stillOpen: payload.stillOpen,
    createdAt,
    editedAt,
  }
}

/** The review for `--json`. */
export function reviewJson({ space, payload, threads, verdicts }: Review): object {
  return {
    spaceId: space.spaceId,
    title: payload.title,
    status: space.status,
    frozenAt: space.frozenAt,
    revision: space.latestRevision,
    verdict: outcomeOf(verdicts) ?? null,
    verdicts: verdicts.map(({ comment, ...verdict }) => ({ ...commentJson(comment), ...verdict })),
    comments: threads.map((thread) => ({
      ...(thread.first.payload ? commentJson(thread.first) : { id: thread.first.id, unreadable: thread.first.reason }),
      resolved: thread.first.resolved,
      revision: thread.revision,
      quote: quoteOf(thread) || undefined,
      currentText: thread.currentText,
      line: thread.lines?.[0],
      endLine: thread.lines?.[1],
      outdated: thread.placement.kind === 'outdated',
      replies: thread.replies.map(commentJson),
    })),
  }
}
