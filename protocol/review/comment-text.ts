// Comments and verdicts as Markdown. What people wrote is always quoted or fenced, so it cannot pass for our structure.
import { escaped, fenced, quoted } from '../markdown-text.ts'
import type { LabelledLink } from '../plans/labelled-links.ts'
import type { ReadableComment } from './comment.ts'
import type { Thread } from './threads.ts'
import type { Verdict } from './verdicts.ts'

export const outcomeWords = { approve: 'approved', request_changes: 'changes requested' }

export const verifiedMark = '✓ verified:'

const whyNotCounted = {
  revoked: 'its link is revoked',
  superseded: 'superseded by a later verdict',
  lapsed: 'withdrawn, or ended by a removal or a restore',
  stale: 'stale',
  other_content: 'stale',
}

export function verdictText({ comment, decision, revision, reason }: Verdict, links: LabelledLink[]): string {
  const status = comment.standing === 'request_changes' ? 'it still bars a merge' : 'it does not count'
  const verb = decision === 'approve' ? 'approved' : 'requested changes on'
  const line = `${authorOf(comment, links)} ${verb} revision ${revision}${reason ? ` (${whyNotCounted[reason]}: ${status})` : ''}.`
  if (!comment.text) return line
  return `${line}${comment.resolved ? ' The note is resolved.' : ''}\n\n${quoted(comment.text)}`
}

/** The comments of a thread. `suggestionText` stands in for the first one's suggestion as its author typed it. */
export function conversationText({ first, replies }: Thread, links: LabelledLink[], suggestionText?: string): string {
  const verb = first.payload?.replyTo ? 'replied to a deleted comment' : 'wrote'
  return [
    first.payload ? commentText(first, verb, links, suggestionText) : first.reason,
    ...replies.map((reply) =>
      commentText(reply, reply.payload.stillOpen ? 'says that this is still open' : 'replied', links),
    ),
  ].join('\n\n')
}

export function commentText(
  comment: ReadableComment,
  verb: string,
  links: LabelledLink[],
  suggestionText = comment.payload.suggestion && replacementText(comment.payload.suggestion),
): string {
  const parts = [
    `${authorOf(comment, links)} ${verb} (${escaped(comment.createdAt)}${comment.editedAt ? ', edited' : ''}):`,
    comment.text && quoted(comment.text),
    suggestionText,
  ]
  return parts.filter(Boolean).join('\n\n')
}

export function replacementText({ source, replacement }: { source?: string; replacement: string }): string {
  if (!replacement) return `Suggestion: delete ${source ? `this Markdown:\n\n${fenced(source)}` : 'that text.'}`
  const lead = source ? `In place of this Markdown:\n\n${fenced(source)}\n\n` : ''
  return `${lead}Suggested replacement:\n\n${fenced(replacement)}`
}

/**
 * Anyone can type any name, so the link that a comment came through stands beside it. The mark of a verified name
 * stands in front, where no typed name can put it.
 */
export function authorOf({ payload, person, linkId }: ReadableComment, links: LabelledLink[]): string {
  const link = links.find(({ id }) => id === linkId)
  const via = link ? ` (via ${escaped(link.label)}${link.revokedAt ? ', revoked' : ''})` : ''
  return `${person ? `${verifiedMark} ` : ''}**${escaped(person?.name ?? payload.displayName)}**${payload.byAgent ? "'s agent" : ''}${via}`
}
