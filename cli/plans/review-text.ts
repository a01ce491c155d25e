import type { Review } from '../../client/plans/review.ts'
import { escaped } from '../../protocol/markdown-text.ts'
import type { LabelledLink } from '../../protocol/plans/labelled-links.ts'
import { standingRequests } from '../../protocol/review/approval-rule.ts'
import type { DecryptedComment } from '../../protocol/review/comment.ts'
import { commentText, outcomeWords, verdictText, verifiedMark } from '../../protocol/review/comment-text.ts'
import { placeText, type ThreadInFile, threadBlocks } from '../../protocol/review/in-file.ts'
import { quoteOf } from '../../protocol/review/threads.ts'
import { outcomeOf } from '../../protocol/review/verdicts.ts'
import { oneLine } from '../terminal.ts'

/** The review as Markdown. What reviewers wrote is always quoted or fenced, so it cannot pass for our structure. */
export function reviewText(review: Review, fileNote: string | undefined): string {
  const { title, space, threads, notes, verdicts, links } = review
  const outcome = outcomeOf(verdicts)
  const readable = threads.filter(({ first }) => first.payload)
  const section = (name: string, parts: string[]): string[] =>
    parts.length ? [`## ${name} (${parts.length})`, ...parts] : []
  const namesNote = review.comments.some(({ person }) => person)
    ? `A name with "${verifiedMark}" in front of it was signed in. Other names are self-declared.`
    : 'Names are self-declared.'
  const describe = (thread: ThreadInFile): string => threadText(thread, review)
  return [
    `# Review of "${oneLine(title)}"`,
    `Revision ${space.latestRevision}, ${space.frozenAt ? "frozen by the server's owner" : space.status}. Verdict: ${outcome ? outcomeWords[outcome] : 'none yet'}.${fileNote ? ` ${fileNote}` : ''}`,
    ...(threads.length + verdicts.length === 0 ? ['No comments yet.'] : [namesNote]),
    ...standingRequests(review).map(
      ({ name, revision }) =>
        `${verifiedMark} **${escaped(name)}** has a standing request for changes, from revision ${revision}.`,
    ),
    ...notes.map((note) => commentText(note, 'noted on this revision', links)),
    ...section(
      'Verdicts',
      verdicts.map((verdict) => verdictText(verdict, links)),
    ),
    ...section('Open comments', readable.filter(({ first }) => !first.resolved).map(describe)),
    ...section('Resolved comments', readable.filter(({ first }) => first.resolved).map(describe)),
    ...section('Unreadable comments', threads.filter(({ first }) => !first.payload).map(describe)),
  ].join('\n\n')
}

function threadText(thread: ThreadInFile, { space, links }: Review): string {
  const facts = [
    placeText(thread),
    thread.first.resolved ? 'resolved' : 'open',
    thread.revision < space.latestRevision && `from revision ${thread.revision}`,
    `id ${oneLine(thread.first.id)}`,
  ]
  return [`### ${facts.filter(Boolean).join(' · ')}`, ...threadBlocks(thread, links)].join('\n\n')
}

export function commentJson(comment: DecryptedComment, links: LabelledLink[]): object {
  const link = links.find(({ id }) => id === comment.linkId)
  const common = { id: comment.id, link: link && { id: link.id, label: link.label, revoked: Boolean(link.revokedAt) } }
  if (!comment.payload) return { ...common, unreadable: comment.reason }
  const { payload, person, text, createdAt, editedAt } = comment
  return {
    ...common,
    author: person?.name ?? payload.displayName,
    verified: Boolean(person),
    personId: person?.id,
    byAgent: payload.byAgent,
    body: text,
    suggestion: payload.suggestion?.replacement,
    stillOpen: payload.stillOpen,
    createdAt,
    editedAt,
  }
}

/** The review for `--json`. */
export function reviewJson({ space, title, threads, notes, verdicts, links, participants }: Review): object {
  return {
    spaceId: space.spaceId,
    title,
    status: space.status,
    frozenAt: space.frozenAt,
    revision: space.latestRevision,
    notes: notes.map((note) => commentJson(note, links)),
    verdict: outcomeOf(verdicts) ?? null,
    standingRequests: standingRequests({ participants }),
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
      file: thread.file,
      line: thread.lines?.[0],
      endLine: thread.lines?.[1],
      sourceLines: thread.sourceLines,
      source: thread.edit?.source,
      suggestion: thread.edit?.replacement ?? thread.first.payload?.suggestion?.replacement,
      outdated: thread.placement.kind === 'outdated',
      replies: thread.replies.map((reply) => commentJson(reply, links)),
    })),
  }
}
