import {
  type CommentPayload,
  type DecryptedComment,
  type ReadableComment,
  type VerdictDecision,
  withBody,
} from './comment.ts'
import { blockAt, type PlanDocument, type Span } from './document.ts'
import { quoteOf, revisionSeenIn } from './threads.ts'

/** The keys of a payload that say what a comment is about. */
export type Subject = Omit<CommentPayload, 'schemaVersion' | 'displayName' | 'body' | 'createdAt' | 'onOlderRevision'>

const contextLength = 32
const global = { type: 'global_comment', originalText: '', anchor: null } as const

export function aboutPlan(revision: number): Subject {
  return { ...global, seenRevision: revision }
}

export function aboutSelection(document: PlanDocument, revision: number, { start, end }: Span): Subject {
  const { text, blocks } = document
  const block = blocks[blockAt(document, start)]
  const startOffset = start - (block?.start ?? 0)
  return {
    type: 'comment',
    originalText: text.slice(start, end),
    anchor: {
      blockId: `block-${block?.group ?? 0}`,
      startOffset,
      endOffset: startOffset + end - start,
      prefix: wholeCharacters(text.slice(Math.max(0, start - contextLength), start)),
      suffix: wholeCharacters(text.slice(end, end + contextLength)),
    },
    seenRevision: revision,
    position: { unit: 'utf16', start, end },
  }
}

/**
 * A reply holds none of the words that it answers, since their author may edit or delete them. It does hold the
 * thread's place in the Plan, so that the thread stays there if its first comment is deleted.
 */
export function aboutThread(first: ReadableComment): Subject {
  const { displayName, position, anchor, seenRevision, replyTo, parent } = first.payload
  const originalText = quoteOf({ first })
  // wld shows its agent the whole anchor, so the anchor is left out where the position says it all.
  const place = { ...global, originalText, position, anchor: originalText && !position ? (anchor ?? null) : null }
  if (replyTo && parent) return { ...place, seenRevision, replyTo, parent }
  return { ...place, seenRevision: revisionSeenIn(first), replyTo: first.id, parent: { displayName } }
}

export function aboutVerdict(decision: VerdictDecision, revision: number, hash: string, spaceId?: string): Subject {
  return { ...aboutPlan(revision), verdict: { decision, revision, hash, spaceId } }
}

export function aboutRevision(revision: number): Subject {
  return { ...aboutPlan(revision), isNote: true }
}

/** What a stored comment is about, for writing it again. */
export function subjectOf({ payload: { body, displayName, ...subject } }: ReadableComment): Subject {
  return subject
}

/** What an author chose and typed. */
export interface Words {
  subject: Subject
  displayName: string
  text: string
}

/** Whether a stored comment holds these words, and no copy of another comment's. */
export function saysTheSame(stored: DecryptedComment, { subject, displayName, text }: Words): boolean {
  return (
    stored.payload !== undefined &&
    stored.payload.displayName === displayName.trim() &&
    stored.text === text.trim() &&
    stored.payload.suggestion?.replacement === subject.suggestion?.replacement &&
    stored.payload.parent?.excerpt === undefined
  )
}

interface Writing extends Omit<Words, 'subject'> {
  latestRevision: number
  now: Date
}

export function composeComment(subject: Subject, { displayName, text, latestRevision, now }: Writing): CommentPayload {
  const { verdict, replyTo, seenRevision = latestRevision } = subject
  const isLate = !verdict && !replyTo && !subject.isNote && seenRevision < latestRevision
  // A draft or an edited reply from version 0.1 loses its excerpt here.
  const parent = subject.parent && { displayName: subject.parent.displayName }
  const author = { schemaVersion: 1, displayName: displayName.trim(), createdAt: now.toISOString() } as const
  return withBody({ ...author, ...subject, parent, onOlderRevision: isLate || undefined }, text)
}

function wholeCharacters(text: string): string {
  return text.replace(/^\p{Surrogate}|\p{Surrogate}$/gu, '')
}
