import { type CommentPayload, type Decision, type ReadableComment, withBody } from './comment.ts'
import { blockAt, type PlanDocument, type Span } from './document.ts'

/** The keys of a payload that say what a comment is about. */
export type Subject = Omit<CommentPayload, 'schemaVersion' | 'displayName' | 'body' | 'createdAt' | 'onOlderRevision'>

const contextLength = 32
const excerptLength = 2000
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

/** A reply goes on the latest revision, where wld may not see its thread, so it repeats the quote and the question. */
export function aboutThread(first: ReadableComment): Subject {
  const { displayName, originalText = '', replyTo, parent } = first.payload
  if (replyTo && parent) return { ...global, originalText, replyTo, parent }
  return { ...global, originalText, replyTo: first.id, parent: { displayName, excerpt: excerptOf(first) } }
}

export function excerptOf({ payload: { body } }: ReadableComment): string {
  return body.length > excerptLength ? `${wholeCharacters(body.slice(0, excerptLength))}…` : body
}

export function aboutVerdict(decision: Decision, revision: number, hash: string): Subject {
  return { ...aboutPlan(revision), verdict: { decision, revision, hash } }
}

interface Writing {
  displayName: string
  text: string
  latestRevision: number
  now: Date
}

export function composeComment(subject: Subject, { displayName, text, latestRevision, now }: Writing): CommentPayload {
  const isLate = !subject.verdict && subject.seenRevision !== undefined && subject.seenRevision < latestRevision
  const author = { schemaVersion: 1, displayName: displayName.trim(), createdAt: now.toISOString() } as const
  return withBody({ ...author, ...subject, onOlderRevision: isLate || undefined }, text)
}

function wholeCharacters(text: string): string {
  return text.replace(/^\p{Surrogate}|\p{Surrogate}$/gu, '')
}
