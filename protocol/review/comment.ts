import * as v from 'valibot'
import type { Cipher } from '../encryption.ts'
import { uuidPattern } from '../plans/link.ts'
import type { Comment } from '../plans/replies.ts'
import type { CommentContent } from '../plans/requests.ts'
import { type ShownWords, wordedForWld } from './wld-wording.ts'

/** The most that Planhouse posts and its page shows. Other clients can post megabytes, which would stall every reader. */
export const maxCommentLength = 20_000
export const maxNameLength = 80

const filled = v.pipe(
  v.string(),
  v.check((text) => text.trim() !== ''),
)
const count = v.pipe(v.number(), v.integer(), v.minValue(0))
/** A key that wld ignores. If its value is malformed, the key is dropped and the comment stays readable. */
const extra = <T extends v.GenericSchema>(schema: T) => v.fallback(v.optional(schema), undefined)

/** What a comment decrypts to. A payload passes this exactly when wld's pull can read it. */
export const CommentPayload = v.object({
  schemaVersion: v.literal(1),
  type: v.picklist(['comment', 'global_comment']),
  displayName: filled,
  body: filled,
  originalText: v.optional(v.string()),
  createdAt: v.optional(filled),
  anchor: v.nullish(
    v.object({
      blockId: extra(v.string()),
      startOffset: extra(count),
      endOffset: extra(count),
      startMeta: extra(v.object({ parentTagName: v.string(), parentIndex: count, textOffset: count })),
      prefix: extra(v.string()),
      suffix: extra(v.string()),
    }),
  ),

  /** The revision that `position` and `anchor` refer to: the one that the thread's first author was reading. */
  seenRevision: extra(count),
  /** Set if a newer revision existed when the comment was written. */
  onOlderRevision: extra(v.literal(true)),
  /** Where `originalText` stands in the rendered text of the whole Plan. */
  position: extra(v.object({ unit: v.literal('utf16'), start: count, end: count })),
  /** The server's id of the thread's first comment. */
  replyTo: extra(v.string()),
  /** Who wrote that comment. Only replies that version 0.1 wrote have an `excerpt` of it. */
  parent: extra(v.object({ displayName: v.string(), excerpt: v.optional(v.string()) })),
  stillOpen: extra(v.literal(true)),
  /** Where a thread that is still open stands in `seenRevision`. The line does not count a lone file's front matter. */
  nowAt: extra(v.union([v.object({ line: count, file: v.optional(v.string()) }), v.literal('outdated')])),
  /** `source` is the Markdown that is to be replaced, where that is not simply `originalText`. */
  suggestion: extra(v.object({ replacement: v.string(), source: extra(v.string()) })),
  /** Set on what the author of a revision says about it. */
  isNote: extra(v.literal(true)),
  byAgent: extra(v.literal(true)),
  /** The words as they were written, if those above had to be changed so that wld does not blank them. */
  exact: extra(
    v.object({ body: filled, originalText: extra(v.string()), prefix: extra(v.string()), suffix: extra(v.string()) }),
  ),
  /** `hash` is the `digest` of that revision's `payloadCiphertext`, which another space could hold too. */
  verdict: extra(
    v.object({
      decision: v.picklist(['approve', 'request_changes']),
      revision: count,
      hash: v.string(),
      spaceId: v.optional(v.string()),
    }),
  ),
})
export type CommentPayload = v.InferOutput<typeof CommentPayload>
export type VerdictDecision = NonNullable<CommentPayload['verdict']>['decision']

export interface ReadableComment extends Comment {
  payload: CommentPayload
  /** The author's own words: `body` without the sentences that spell out the structure. */
  text: string
}

interface UnreadableComment extends Comment {
  payload?: undefined
  reason: string
}

export type DecryptedComment = ReadableComment | UnreadableComment

/**
 * What the server is sent of a comment. A reply names its thread in the clear, so that the server can hand wld the
 * thread's own comments, as they are by then, and no copy of them is needed.
 */
export async function encryptComment(cipher: Cipher, payload: CommentPayload): Promise<CommentContent> {
  const replyTo = payload.replyTo?.match(uuidPattern)?.[0].toLowerCase()
  const isReminder = replyTo && payload.stillOpen && payload.body === leadOf(payload) ? true : undefined
  const exact = wordsOf(payload)
  const worded = wordedForWld(exact)
  const ciphertext = await cipher.encrypt(worded ? { ...withWords(payload, worded), exact } : payload)
  return { ciphertext, replyTo, isReminder, verdictOn: payload.verdict?.revision || undefined }
}

function wordsOf({ body, originalText, anchor }: CommentPayload): ShownWords {
  return { body, originalText, prefix: anchor?.prefix, suffix: anchor?.suffix }
}

function withWords(payload: CommentPayload, { prefix, suffix, ...words }: ShownWords): CommentPayload {
  return { ...payload, ...words, anchor: payload.anchor && { ...payload.anchor, prefix, suffix } }
}

/** The exact words count only if they lead to those that wld gets, so that readers and its agent are told the same. */
function asWritten({ exact, ...payload }: CommentPayload): CommentPayload {
  const isSame = exact && JSON.stringify(wordedForWld(exact)) === JSON.stringify(wordsOf(payload))
  return isSame ? withWords(payload, exact) : payload
}

export async function decryptComment(cipher: Cipher, comment: Comment): Promise<DecryptedComment> {
  const plaintext = await cipher.decrypt(comment.ciphertext).catch(() => undefined)
  if (plaintext === undefined) return { ...comment, reason: "It does not decrypt with this Plan's key." }
  const result = v.safeParse(CommentPayload, plaintext)
  if (!result.success) return { ...comment, reason: 'It is empty, or in a format that this version does not know.' }
  const payload = asWritten(result.output)
  // Only the sentences that the other keys account for are cut, so a body cannot hide words from a reader.
  const lead = leadOf(payload)
  const text =
    lead && `${payload.body}\n\n`.startsWith(`${lead}\n\n`) ? payload.body.slice(lead.length + 2) : payload.body
  return { ...comment, payload, text }
}

/** The payload with a body that says all of its meaning, because that is all that wld shows its planner. */
export function withBody(payload: Omit<CommentPayload, 'body'>, text: string): CommentPayload {
  return { ...payload, body: [leadOf(payload), text.trim()].filter(Boolean).join('\n\n') }
}

function citation({ displayName, excerpt }: NonNullable<CommentPayload['parent']>): string {
  return excerpt === undefined ? ` by ${displayName}.` : `, where ${displayName} wrote: "${excerpt}"`
}

function whereabouts(nowAt: NonNullable<CommentPayload['nowAt']>): string {
  if (nowAt === 'outdated') return 'The words that it is on are no longer in the Plan.'
  return `It is now on line ${nowAt.line} of ${nowAt.file ?? "the Plan's text, not counting front matter"}.`
}

function proposal({ source, replacement }: NonNullable<CommentPayload['suggestion']>): string {
  if (!replacement) return `Suggestion: delete ${source ? `this Markdown:\n${source}` : 'the selected text.'}`
  return `Suggestion: replace ${source ? `this Markdown:\n${source}\n` : 'the selected text '}with:\n${replacement}`
}

/** The sentences that spell out a comment's structure, before the author's own words. */
function leadOf(payload: Omit<CommentPayload, 'body'>): string {
  const { onOlderRevision, seenRevision, replyTo, parent, stillOpen, nowAt, suggestion, verdict } = payload
  const sentences = [
    payload.byAgent && 'Written by an agent.',
    payload.isNote && `Note on revision ${seenRevision}.`,
    onOlderRevision && `Written while reading revision ${seenRevision}.`,
    replyTo && parent && `${stillOpen ? 'Still open:' : 'Reply to'} comment ${replyTo}${citation(parent)}`,
    nowAt && whereabouts(nowAt),
    suggestion && proposal(suggestion),
    verdict && `${verdict.decision === 'approve' ? 'Approved' : 'Changes requested on'} revision ${verdict.revision}.`,
  ]
  return sentences.filter(Boolean).join('\n')
}
