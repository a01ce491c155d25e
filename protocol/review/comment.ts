import * as v from 'valibot'
import type { Cipher } from '../encryption.ts'
import type { Comment } from '../plans/replies.ts'

const filled = v.pipe(
  v.string(),
  v.check((text) => text.trim() !== ''),
)
const count = v.pipe(v.number(), v.integer(), v.minValue(0))
/** wld ignores these keys, so one that is malformed is dropped and the comment stays. */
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

  /** The revision that the author was reading, which `position` and `anchor` refer to. */
  seenRevision: extra(count),
  /** Set if a newer revision existed by then. */
  onOlderRevision: extra(v.literal(true)),
  /** Of `originalText` in the rendered text of the whole Plan. */
  position: extra(v.object({ unit: v.literal('utf16'), start: count, end: count })),
  /** The server's id of the thread's first comment. */
  replyTo: extra(v.string()),
  /** That comment, for a reader who does not get the earlier revision. */
  parent: extra(v.object({ displayName: v.string(), excerpt: v.string() })),
  stillOpen: extra(v.literal(true)),
  suggestion: extra(v.object({ replacement: v.string() })),
  /** `hash` is the `digest` of that revision's `payloadCiphertext`. */
  verdict: extra(v.object({ decision: v.picklist(['approve', 'request_changes']), revision: count, hash: v.string() })),
})
export type CommentPayload = v.InferOutput<typeof CommentPayload>
export type Decision = NonNullable<CommentPayload['verdict']>['decision']

export interface ReadableComment extends Comment {
  payload: CommentPayload
  /** The author's own words: `body` without the sentences that spell out the structure. */
  text: string
}

export interface UnreadableComment extends Comment {
  payload?: undefined
  reason: string
}

export type DecryptedComment = ReadableComment | UnreadableComment

export async function decryptComment(cipher: Cipher, comment: Comment): Promise<DecryptedComment> {
  const plaintext = await cipher.decrypt(comment.ciphertext).catch(() => undefined)
  if (plaintext === undefined) return { ...comment, reason: "It does not decrypt with this Plan's key." }
  const result = v.safeParse(CommentPayload, plaintext)
  if (!result.success) return { ...comment, reason: 'It is empty, or in a format that this version does not know.' }
  const payload = result.output
  // Only sentences that the structure accounts for are cut, so no body can say more to an agent than to a reader.
  const lead = leadOf(payload)
  const text =
    lead && `${payload.body}\n\n`.startsWith(`${lead}\n\n`) ? payload.body.slice(lead.length + 2) : payload.body
  return { ...comment, payload, text }
}

/** The payload with a body that says all of its meaning, because that is all that wld shows its planner. */
export function withBody(payload: Omit<CommentPayload, 'body'>, text: string): CommentPayload {
  return { ...payload, body: [leadOf(payload), text.trim()].filter(Boolean).join('\n\n') }
}

function leadOf(payload: Omit<CommentPayload, 'body'>): string {
  const { onOlderRevision, seenRevision, replyTo, parent, stillOpen, suggestion, verdict } = payload
  const sentences = [
    onOlderRevision && `Written while reading revision ${seenRevision}.`,
    replyTo &&
      parent &&
      `${stillOpen ? 'Still open:' : 'Reply to'} comment ${replyTo}, where ${parent.displayName} wrote: "${parent.excerpt}"`,
    suggestion &&
      (suggestion.replacement
        ? `Suggestion: replace the selected text with:\n${suggestion.replacement}`
        : 'Suggestion: delete the selected text.'),
    verdict && `${verdict.decision === 'approve' ? 'Approved' : 'Changes requested on'} revision ${verdict.revision}.`,
  ]
  return sentences.filter(Boolean).join('\n')
}
